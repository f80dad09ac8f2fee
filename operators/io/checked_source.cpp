#include "operators/io/checked_source.hpp"

#include "fields/geometry/boxes.hpp"
#include "fields/io/same_file.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"

#include <algorithm>
#include <limits>

namespace halograph::detail {
namespace {

Shape shape_of(SiteShape site) {
  if (site.matrices == 0) {
    return {site.n};
  }
  return site.matrices == 1 ? Shape{site.n, site.n} : Shape{site.matrices, site.n, site.n};
}

std::function<void(const ChunkWork&)> open(const std::string& name, const SourceState& source,
                                           const Lattice& lattice, SiteShape site) {
  if (const auto* noise = std::get_if<Noise>(&source.values)) {
    require(site.matrices == 1 || site.matrices == directions || !noise->symmetric,
            "random_symmetric fills links and clover terms, and no ",
            site.matrices == 0 ? "vector" : "gauge field");
    return std::bind_front(stream_noise, lattice, site, *noise);
  }
  if (const auto* arrays = std::get_if<DomainArrays>(&source.values)) {
    return std::bind_front(stream_buffers, lattice, site, *arrays);
  }
  if (const auto* given = std::get_if<GivenArray>(&source.values)) {
    const auto needed =
        static_cast<std::size_t>(volume(lattice.local_box().extents) * numbers_of(site));
    require(given->numbers.value_or(needed) == needed, name, " has ", given->numbers.value_or(0),
            " numbers, but this rank's sites hold ", needed);
    const CallerArray array(name, given->data, given->format, lattice, site);
    array.require_scale(name);
    return std::bind_front(stream_array, array, 0, Flow::in);
  }
  return std::bind_front(stream_values, lattice, site, Flow::in,
                         std::get<Opener>(source.values)(lattice, shape_of(site)));
}

} // namespace

std::string site_text(const Lattice& lattice, std::uint64_t index) {
  const Box whole{.extents = lattice.extents()};
  return "the site x,y,z,t = " + join(coordinates_in(whole, static_cast<std::int64_t>(index)), ",");
}

CheckedSource::CheckedSource(std::string_view argument, const Source& source,
                             const Lattice& lattice, SiteShape site, Precision precision,
                             bool test_symmetry)
    : context_(lattice.context()) {
  constexpr std::array tolerances{0x1p-46, 0x1p-20, 0x1p-15, 0x1p-7};
  const double tolerance = test_symmetry ? tolerances[static_cast<std::size_t>(precision)] : 0;
  const SourceState& state = state_of(source);
  const std::string name = state.name.empty() ? std::string(argument) : state.name;
  require_same_file(context_, state.file.get());
  ChunkFindings found{};
  context_.collectively([&] {
    stream_ = open(name, state, lattice, site);
    const auto* noise = std::get_if<Noise>(&state.values);
    if (noise != nullptr && site.matrices == 0 && noise->amplitude == 1) { // fits any vector
      found.largest = std::bit_cast<Magnitude>(noise->amplitude);
      return;
    }
    const Buffer findings(context_, sizeof(ChunkFindings));
    stream_([&](std::size_t /*domain*/, const StagedChunk& chunk) {
      return inspect_chunk_codelet(chunk, tolerance, findings);
    });
    findings.read(std::span(&found, 1));
    if (found.not_finite != 0) {
      throw InvalidArgument(
          concat(name, ": a value at ", site_text(lattice, ~found.not_finite), " is not finite"));
    }
    const auto largest = std::bit_cast<double>(found.largest);
    require(precision == Precision::f64 || largest <= std::numeric_limits<float>::max(), name,
            ": the value ", largest, " is not finite in f32");
  });
  for (const ChunkFindings& other : communicator_of(context_).gather(found)) {
    found.largest = std::max(found.largest, other.largest);
    found.asymmetric = std::max(found.asymmetric, other.asymmetric);
  }
  largest_ = std::bit_cast<double>(found.largest);
  require(precision == Precision::f64 || largest_ == 0 ||
              largest_ >= std::numeric_limits<float>::min(),
          name, ": its largest value, ", largest_, ", is too small for f32");
  if (found.asymmetric != 0) {
    const std::uint64_t mu = ~found.asymmetric % dimensions;
    asymmetry_ =
        concat(name, ": the operator is not symmetric: ",
               site.matrices == 1 ? "X^+ is not G X G"
                                  : concat("Y[", mu, "] is not G Y[", dimensions + mu, "] G"),
               " at ", site_text(lattice, ~found.asymmetric / dimensions));
  }
}

void CheckedSource::feed(const ChunkWork& work) const {
  context_.collectively([&] {
    stream_(work);
    context_.wait();
  });
}

} // namespace halograph::detail
