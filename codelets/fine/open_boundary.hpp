#pragma once

// Open boundaries in time (Luescher and Schaefer, JHEP 07, 036, 2011): quarks vanish on the first
// and the last slice.

#include "codelets/launch/thread_body.hpp"
#include "codelets/launch/vector_part.hpp"

namespace halograph::detail {

/// Where a domain lies between the two. By default there are none.
struct OpenBoundary {
  int first_slice = 0; ///< of the domain
  int slices = 0;      ///< of the lattice

  /// From the domain's slice `t` to the nearer one: 0 on it, and less beyond it.
  [[nodiscard]] constexpr int distance(int t) const {
    return slices > 0 ? std::min(first_slice + t, slices - 1 - first_slice - t)
                      : std::numeric_limits<int>::max();
  }
};

/// Sets a vector to zero there. An item is a site of the domain's first or last slice.
template <class Real>
struct ClearBoundary {
  Geometry geometry;
  OpenBoundary boundary;
  VectorSites<Complex<Real>> vector;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const int t = item < geometry.stride(3) ? 0 : geometry.extent(3) - 1;
    const int site = t * geometry.stride(3) + item % geometry.stride(3);
    const Parity parity = geometry.parity(site);
    if (boundary.distance(t) != 0 || vector.held == opposite(parity)) {
      return;
    }
    for (int source = 0; source < vector.sources; ++source) {
      for (int i = 0; i < vector.per_site; ++i) {
        vector.find(geometry, site, parity, source)[i] = {};
      }
    }
  }
};

Codelet clear_boundary_codelet(const Geometry& geometry, const OpenBoundary& boundary,
                               const VectorPart& vector);

} // namespace halograph::detail
