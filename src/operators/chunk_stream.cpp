#include "operators/chunk_stream.hpp"

#include "fields/boxes.hpp"
#include "fields/lattice_state.hpp"
#include "graph/program_state.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace halograph::detail {

Chunker::Chunker(const Lattice& lattice, const Shape& site, bool staged) : lattice_(lattice) {
  constexpr std::int64_t chunk_numbers = 1 << 20; // 16 MiB
  for (const std::int64_t extent : site) {
    per_site_ *= static_cast<int>(extent);
  }
  max_sites_ = std::clamp<std::int64_t>(chunk_numbers / per_site_, 1,
                                        domains_of(lattice).front().geometry.sites());
  if (staged) {
    staging_ = Buffer(lattice.context(),
                      static_cast<std::size_t>(max_sites_ * per_site_) * sizeof(Complex<double>),
                      Memory::host);
  }
}

void Chunker::for_each(const Visit& visit) const {
  const Box whole{.extents = lattice_.extents()};
  Chunk chunk{.domain = {}, .per_site = per_site_, .global_strides = {1}};
  for (int mu = 1; mu < dimensions; ++mu) {
    chunk.global_strides[mu] = chunk.global_strides[mu - 1] * whole.extents[mu - 1];
  }
  const auto& domains = domains_of(lattice_);
  for (std::size_t i = 0; i < domains.size(); ++i) {
    chunk.domain = domains[i].geometry;
    chunk.global_origin = index_in(whole, domains[i].box.origin);
    for (const Box& box : chunks_of(domains[i].box, max_sites_)) {
      chunk.first_site = static_cast<int>(index_in(domains[i].box, box.origin));
      chunk.sites = static_cast<int>(volume(box.extents));
      visit(i, box, {chunk, staging_});
    }
  }
}

std::span<std::complex<double>> Chunker::values(const StagedChunk& chunk) {
  return {static_cast<std::complex<double>*>(
              static_cast<void*>(Region::of(chunk.staging).bytes().data())),
          static_cast<std::size_t>(std::int64_t{chunk.chunk.sites} * chunk.chunk.per_site)};
}

CheckedSource::CheckedSource(const Source& source, const Lattice& lattice, const Shape& site,
                             Precision precision, const Inspector& inspect)
    : source_(source), lattice_(lattice), site_(site) {
  const SourceState& state = Internals::of(source);
  const Context& context = lattice.context();
  context.collectively([&] {
    if (const auto* open = std::get_if<Opener>(&state.values)) {
      reader_ = (*open)(lattice, site);
    } else {
      require(site.size() > 1 || !std::get<Noise>(state.values).symmetric,
              "random_symmetric fills links and clover terms, and no vector");
    }
    largest_ = reader_ ? scan_values(inspect) : scan_noise();
    require(precision == Precision::f64 || largest_ <= std::numeric_limits<float>::max(),
            state.name, ": the value ", largest_, " is not finite in f32");
  });
  largest_ = std::ranges::max(Internals::of(context).communicator().gather(largest_));
}

double CheckedSource::scan_values(const Inspector& inspect) const {
  double largest = 0;
  Chunker(lattice_, site_, true)
      .for_each([&](std::size_t /*domain*/, const Box& box, const StagedChunk& chunk) {
        const auto values = Chunker::values(chunk);
        reader_(box, values);
        for (std::size_t i = 0; i < values.size(); ++i) {
          if (!std::isfinite(values[i].real()) || !std::isfinite(values[i].imag())) {
            const Extents at =
                coordinates_in(box, static_cast<std::int64_t>(i) / chunk.chunk.per_site);
            throw InvalidArgument(Internals::of(source_).name + ": a value at the site x,y,z,t = " +
                                  join(at, ",") + " is not finite");
          }
          largest = std::max({largest, std::abs(values[i].real()), std::abs(values[i].imag())});
        }
        if (inspect) {
          inspect(box, values);
        }
      });
  return largest;
}

double CheckedSource::scan_noise() const {
  const Buffer magnitude(lattice_.context(), sizeof(Magnitude));
  feed_locally([&](std::size_t /*domain*/, const StagedChunk& chunk) {
    return measure_chunk_codelet(chunk, magnitude);
  });
  double largest = 0;
  magnitude.read(std::span(&largest, 1));
  return largest;
}

void CheckedSource::feed(const Consumer& consumer) const {
  lattice_.context().collectively([&] { feed_locally(consumer); });
}

void CheckedSource::feed_locally(const Consumer& consumer) const {
  const Chunker chunker(lattice_, site_, reader_ != nullptr);
  chunker.for_each([&](std::size_t domain, const Box& box, StagedChunk chunk) {
    if (const auto* noise = std::get_if<Noise>(&Internals::of(source_).values)) {
      chunk.chunk.seed = noise->seed;
      chunk.chunk.amplitude = noise->amplitude;
      if (noise->symmetric) {
        chunk.chunk.tied_matrices = site_.size() > 2 ? directions : 1;
        chunk.chunk.n = Divisor(static_cast<int>(site_.back()));
      }
    } else {
      reader_(box, Chunker::values(chunk));
    }
    run_once(lattice_.context(), [&](Program& program) { program.add(consumer(domain, chunk)); });
  });
}

} // namespace halograph::detail
