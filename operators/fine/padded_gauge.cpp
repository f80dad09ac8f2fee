#include "operators/fine/padded_gauge.hpp"

#include "fields/geometry/domains.hpp"
#include "fields/storage/link_faces.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/run_once.hpp"
#include "operators/io/checked_source.hpp"

#include <numeric>

namespace halograph::detail {
namespace {

std::size_t bytes_of(int sites) {
  return static_cast<std::size_t>(sites) * dimensions * sizeof(GaugeLink);
}

} // namespace

PaddedGauge::PaddedGauge(const Lattice& lattice, std::string_view argument, const Source& links,
                         Precision precision, const LinkSigns& signs) {
  const CheckedSource checked(argument, links, lattice, {colours, dimensions}, precision);
  lattice.context().collectively([&] {
    for (const Domain& domain : domains_of(lattice)) {
      const PaddedGeometry padded(domain.geometry, cut_of(lattice), signs.length);
      parts_.push_back(
          {padded, buffer_for(lattice, parts_.size(), bytes_of(padded.whole().sites()))});
    }
  });
  checked.feed([&](std::size_t i, const StagedChunk& chunk) {
    return store_gauge_codelet(chunk, parts_[i],
                               {signs, domains_of(lattice)[i].box.origin, lattice.extents()[3]});
  });
  // A face takes the padding of earlier dimensions along, which fills the corners.
  for (int mu = 0; mu < dimensions; ++mu) {
    if (cut_of(lattice).has(mu)) {
      shift(lattice, mu);
      shift(lattice, reversed(mu));
    }
  }
}

double PaddedGauge::plaquette(const Lattice& lattice) const {
  std::vector<double> sums(
      static_cast<std::size_t>(divide_up(parts_[0].padded.domain().sites(), SumPlaquettes::sites)));
  const std::vector<Buffer> found = buffers_for(lattice, std::span(sums).size_bytes());
  double own = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    start_once(lattice.context(),
               [&](Program& program) { program.add(sum_plaquettes_codelet(parts_[i], found[i])); });
    found[i].read(std::span(sums));
    own = std::accumulate(sums.begin(), sums.end(), own);
  }
  const std::vector<double> all = communicator_of(lattice.context()).gather(own);
  return std::accumulate(all.begin(), all.end(), 0.0) /
         static_cast<double>(6 * colours * volume(lattice.extents()));
}

void PaddedGauge::shift(const Lattice& lattice, int direction) const {
  const PaddedGeometry& padded = parts_[0].padded;
  const int sites = padded.depth() * padded.whole().face_places(dimension_of(direction));
  shift_link_faces(lattice, {direction, static_cast<std::size_t>(sites), bytes_of(1)},
                   [&](Program& program, const FacePiece& piece) {
                     program.add(copy_gauge_face_codelet(
                         parts_[piece.domain], piece.outgoing ? direction : reversed(direction),
                         static_cast<int>(piece.first), piece.message, piece.outgoing));
                   });
}

} // namespace halograph::detail
