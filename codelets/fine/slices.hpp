#pragma once

// Between a domain-wall vector and vectors of one spinor a site.

#include "codelets/fine/domain_wall_dslash.hpp"

namespace halograph::detail {

/// With `walls`, a spinor goes in as P+ on the first slice and P- on the last, and comes out as P-
/// of the first and P+ of the last. Without, each slice is a source. An item is one slice of a
/// site.
template <class Real>
struct MoveSlices {
  Geometry geometry;
  FifthDimension fifth;
  VectorSites<Pair<Real>> five;
  VectorSites<Pair<Real>> four;
  bool inwards;
  bool walls;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const auto [index, slice] = fifth.point(item);
    const int site = geometry.nth_site(index / five.sources, five.held);
    const int source = index % five.sources;
    const Parity parity = geometry.parity(site);
    Pair<Real>* spinor =
        four.find(geometry, site, parity, walls ? source : fifth.index({source, slice}));
    for (int i = 0; i < spinor_pairs; ++i) {
      Pair<Real>& pair = five.find(geometry, site, parity, source)[pair_offset(fifth, 0, i, slice)];
      const bool moves = !walls || fifth.at_wall(slice, hops_forward(i, !inwards));
      if (inwards) {
        pair = moves ? spinor[i] : Pair<Real>{};
      } else if (moves) {
        spinor[i] = pair;
      }
    }
  }
};

Codelet move_slices_codelet(const Geometry& geometry, const VectorPart& five,
                            const VectorPart& four, bool inwards, bool walls);

} // namespace halograph::detail
