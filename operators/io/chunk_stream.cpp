#include "operators/io/chunk_stream.hpp"

#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/caller_memory.hpp"
#include "graph/context/parts.hpp"
#include "graph/context/storage.hpp"
#include "graph/program/copy.hpp"
#include "graph/program/run_once.hpp"
#include "operators/io/in_parallel.hpp"

#include <algorithm>
#include <cstring>

namespace halograph::detail {
namespace {

using Visit = std::function<void(std::size_t domain, const Box& box, Chunk& chunk)>;

constexpr std::int64_t staged_bytes = 4 << 20;
constexpr std::int64_t uploaded_bytes = 16 << 20;
constexpr std::int64_t direct_numbers = 1 << 30; // which keeps a codelet's items in an int

std::int64_t sites_within(const Lattice& lattice, SiteShape site, std::int64_t numbers) {
  return std::clamp<std::int64_t>(numbers / numbers_of(site), 1,
                                  domains_of(lattice).front().geometry.sites());
}

void for_each_chunk(const Lattice& lattice, SiteShape site, std::int64_t max_sites,
                    const Visit& visit) {
  const Box whole{.extents = lattice.extents()};
  for (std::size_t i = 0; const Domain& domain : domains_of(lattice)) {
    Chunk chunk{.domain = domain.geometry,
                .global = {whole.extents, index_in(whole, domain.box.origin)},
                .per_site = numbers_of(site),
                .n = Divisor(site.n),
                .matrices = Divisor(parts_of(site))};
    for (const Box& box : chunks_of(domain.box, max_sites)) {
      chunk.first_site = static_cast<int>(index_in(domain.box, box.origin));
      chunk.sites = static_cast<int>(volume(box.extents));
      visit(i, box, chunk);
    }
    ++i;
  }
}

/// `complete` says where each chunk's values are.
void start_in_place(const Lattice& lattice, SiteShape site, const Visit& complete,
                    const ChunkWork& work) {
  start_once(lattice.context(), [&](Program& program) {
    for_each_chunk(lattice, site, sites_within(lattice, site, direct_numbers),
                   [&](std::size_t domain, const Box& box, Chunk& chunk) {
                     complete(domain, box, chunk);
                     program.add(work(domain, {chunk, {}}));
                   });
  });
}

/// `carry` moves each chunk's values into the staging buffer, or out of it. That is kept for work
/// that `recurs`, since page-locked memory takes milliseconds to get.
void run_staged(const Lattice& lattice, SiteShape site, const ArrayFormat& format, Flow flow,
                bool recurs, const Visit& carry, const ChunkWork& work) {
  const Context& context = lattice.context();
  const int number_bytes = complex_bytes(format.precision);
  // Much that goes to a GPU is copied to its memory first, since kernels read the host's slowly.
  // One half of the staging buffer is filled meanwhile.
  const bool uploads =
      flow == Flow::in && context.backend() == Backend::cuda &&
      volume(lattice.local_box().extents) * numbers_of(site) * number_bytes > 8 * uploaded_bytes;
  const std::int64_t max_sites =
      sites_within(lattice, site, (uploads ? uploaded_bytes : staged_bytes) / number_bytes);
  const auto bytes = static_cast<std::size_t>(max_sites * numbers_of(site) * number_bytes);
  const std::size_t room = uploads ? 2 * bytes : bytes;
  const Buffer halves = recurs ? scratch_of(lattice, "staging", room, Memory::host)
                               : Buffer(context, room, Memory::host);
  const Buffer uploaded = uploads ? Buffer(context, bytes) : Buffer();
  std::size_t offset = 0;
  context.wait(); // the caller's stream may still be writing the array
  for_each_chunk(lattice, site, max_sites, [&](std::size_t domain, const Box& box, Chunk& chunk) {
    const auto view_of = [&](const Buffer& buffer) {
      return dense_view(address_of(buffer), site, format,
                        {domains_of(lattice)[domain].box.extents, -chunk.first_site});
    };
    const Buffer staging = halves.slice(offset, bytes);
    offset = room - bytes - offset;
    chunk.array = view_of(staging);
    if (flow == Flow::in) {
      carry(domain, box, chunk);
    }
    if (uploads) {
      context.wait();
      chunk.array = view_of(uploaded);
      start_once(context, [&](Program& program) {
        record_copy(program, uploaded, staging);
        program.add(work(domain, {chunk, uploaded}));
      });
    } else {
      run_once(context, [&](Program& program) { program.add(work(domain, {chunk, staging})); });
    }
    if (flow == Flow::out) {
      carry(domain, box, chunk);
    }
  });
  context.wait();
}

/// Between the caller's array on the host, which `view` has, and the chunk's own, bit for bit.
void copy_chunk(const CallerArray& array, const ArrayView& view, const Chunk& chunk, Flow flow) {
  const int part_size = view.part_size.value();
  const std::int64_t number_bytes = complex_bytes(view.precision);
  // What lies side by side is a site's part, or in the native order one number of many sites.
  constexpr int most_sites = 32;
  const int sites = view.stride == 1 ? 1 : most_sites;
  const int run = view.stride == 1 ? part_size : 1;
  const auto copy_sites = [&](int group) {
    std::array<std::pair<int, std::int64_t>, most_sites> held{}; // with their places
    std::size_t count = 0;
    for (int i = group * sites; i < std::min((group + 1) * sites, chunk.sites); ++i) {
      if (const int site = chunk.first_site + i; array.has(chunk.domain.parity(site))) {
        held[count++] = {i, view.place(chunk.domain, site)};
      }
    }
    for (int part = view.mirrored_parts; part < chunk.matrices.value(); ++part) {
      for (int k = 0; k < part_size; k += run) {
        for (const auto& [i, place] : std::span(held).first(count)) {
          std::byte* theirs = view.part(place, part) + k * view.stride * number_bytes;
          std::byte* ours = chunk.array.part(i, part) + k * number_bytes;
          std::memcpy(flow == Flow::in ? ours : theirs, flow == Flow::in ? theirs : ours,
                      static_cast<std::size_t>(run * number_bytes));
        }
      }
    }
  };
  copy_in_parallel(array.lattice().context(), divide_up(chunk.sites, sites),
                   chunk.sites * chunk.array.site_bytes, copy_sites);
}

} // namespace

void stream_noise(const Lattice& lattice, SiteShape site, const Noise& noise,
                  const ChunkWork& work) {
  start_in_place(
      lattice, site, [&](std::size_t, const Box&, Chunk& chunk) { chunk.noise = noise; }, work);
}

DomainArrays new_matrices(const Lattice& lattice, const VectorShape& shape, int count) {
  const std::int64_t bytes = std::int64_t{domains_of(lattice)[0].geometry.sites()} * count *
                             shape.n * shape.n * complex_bytes(shape.precision);
  return {buffers_for(lattice, static_cast<std::size_t>(bytes)), shape.precision};
}

void stream_buffers(const Lattice& lattice, SiteShape site, const DomainArrays& arrays,
                    const ChunkWork& work) {
  const auto complete = [&](std::size_t domain, const Box& /*box*/, Chunk& chunk) {
    chunk.array =
        dense_view(address_of(arrays.buffers[domain]), site, {.precision = arrays.precision},
                   {domains_of(lattice)[domain].box.extents, 0});
  };
  start_in_place(lattice, site, complete, [&](std::size_t domain, const StagedChunk& staged) {
    return work(domain, {staged.chunk, arrays.buffers[domain]});
  });
}

void stream_values(const Lattice& lattice, SiteShape site, Flow flow,
                   const std::function<void(const Box&, std::span<std::complex<double>>)>& visit,
                   const ChunkWork& work) {
  const auto carry = [&](std::size_t /*domain*/, const Box& box, const Chunk& chunk) {
    visit(box, {static_cast<std::complex<double>*>(static_cast<void*>(chunk.array.parts[0])),
                static_cast<std::size_t>(std::int64_t{chunk.sites} * chunk.per_site)});
  };
  run_staged(lattice, site, {}, flow, false, carry, work);
}

void stream_runs(
    const Lattice& lattice, SiteShape site, const Box& whole, std::int64_t layer,
    const std::function<void(std::int64_t, std::span<const std::complex<double>>)>& sink,
    const ChunkWork& work) {
  const std::int64_t numbers = numbers_of(site);
  const auto visit = [&](const Box& box, std::span<const std::complex<double>> values) {
    for_each_run(box, whole, [&](SiteRun run) {
      sink((layer * volume(whole.extents) + run.outer) * numbers,
           values.subspan(static_cast<std::size_t>(run.inner * numbers),
                          static_cast<std::size_t>(run.length * numbers)));
    });
  };
  stream_values(lattice, site, Flow::out, visit, work);
}

void write_sites(const NpyWriter& writer, const Lattice& lattice, SiteShape site,
                 const ChunkWork& work, std::int64_t layer) {
  stream_runs(lattice, site, {.extents = lattice.extents()}, layer,
              std::bind_front(&NpyWriter::write, &writer), work);
}

void stream_array(const CallerArray& array, int source, Flow flow, const ChunkWork& work) {
  const Lattice& lattice = array.lattice();
  const auto view_of = [&](std::size_t domain) {
    return array.view(domains_of(lattice)[domain].box, source);
  };
  if (array.is_on_gpu()) {
    caller_memory_of(lattice.context()).follow_callers_stream();
  }
  if (array.is_in_reach()) {
    start_in_place(
        lattice, array.site(),
        [&](std::size_t domain, const Box&, Chunk& chunk) { chunk.array = view_of(domain); }, work);
    return;
  }
  const auto carry = [&](std::size_t domain, const Box& /*box*/, const Chunk& chunk) {
    copy_chunk(array, view_of(domain), chunk, flow);
  };
  run_staged(lattice, array.site(), array.format(), flow, true, carry, work);
}

} // namespace halograph::detail
