#include "operators/fine/padded_gauge.hpp"

#include "graph/program/recorder.hpp"
#include "operators/io/checked_source.hpp"

namespace halograph::detail {
namespace {

std::size_t bytes_of(int sites) {
  return static_cast<std::size_t>(sites) * dimensions * sizeof(GaugeLink);
}

} // namespace

PaddedGauge::PaddedGauge(const Lattice& lattice, std::string_view argument, const Source& links,
                         Precision precision, const LinkSigns& signs) {
  const CheckedSource checked(argument, links, lattice, {colours, dimensions}, precision);
  const LatticeState& state = Internals::of(lattice);
  lattice.context().collectively([&] {
    for (const Domain& domain : state.domains()) {
      const PaddedGeometry padded(domain.geometry, state.cut(), signs.length);
      parts_.push_back({padded, state.buffer_for(parts_.size(), bytes_of(padded.whole().sites()))});
    }
  });
  checked.feed([&](std::size_t i, const StagedChunk& chunk) {
    return store_gauge_codelet(chunk, parts_[i],
                               {signs, state.domains()[i].box.origin, lattice.extents()[3]});
  });
  // A face takes the padding of earlier dimensions along, which fills the corners.
  for (int mu = 0; mu < dimensions; ++mu) {
    if (state.cut().has(mu)) {
      shift(lattice, mu);
      shift(lattice, reversed(mu));
    }
  }
}

void PaddedGauge::shift(const Lattice& lattice, int direction) const {
  const PaddedGeometry& padded = parts_[0].padded;
  const Exchange exchange = Internals::of(lattice).plain_shift(
      direction, bytes_of(padded.depth() * padded.whole().face_places(dimension_of(direction))));
  run_once(lattice.context(), [&](Program& program) {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      program.add(copy_gauge_face_codelet(parts_[i], direction, exchange.outgoing()[i], true));
    }
    exchange.record_start(program);
    exchange.record_finish(program);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      program.add(
          copy_gauge_face_codelet(parts_[i], reversed(direction), exchange.incoming()[i], false));
    }
  });
}

} // namespace halograph::detail
