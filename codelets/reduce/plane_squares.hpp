#pragma once

#include "codelets/launch/team.hpp"
#include "codelets/launch/vector_part.hpp"

namespace halograph::detail {

/// sum |x|^2 over each plane of fixed z and t. An item is one source in one plane.
template <class Real>
struct PlaneSquares {
  Geometry geometry;
  VectorSites<const Complex<Real>> x;
  double* sums; ///< [plane][source]

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int plane = geometry.stride(2);
    const Divisor n(x.per_site);
    double sum = 0;
    for (int row = 0; row < plane; row += geometry.extent(0)) {
      team.for_each(geometry.extent(0) * x.per_site, [&](int i) {
        const int site = item / x.sources * plane + row + i / n;
        if (const Parity parity = geometry.parity(site); x.held != opposite(parity)) {
          sum += abs2(x.find(geometry, site, parity, item % x.sources)[i % n]);
        }
      });
    }
    sum = team.sum(sum);
    if (team.leads()) {
      sums[item] = sum;
    }
  }
};

} // namespace halograph::detail
