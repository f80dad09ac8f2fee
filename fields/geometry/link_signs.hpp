#pragma once

// Staggered phases and the time boundary, for host and device.

#include "fields/geometry/geometry.hpp"

#include <halograph/fields/link_signs.hpp>

namespace halograph::detail {

/// eta_mu at the global coordinates `at`. It does not depend on the one along mu.
constexpr int staggered_phase(StaggeredPhases phases, const Extents& at, int mu) {
  const auto [x, y, z, t] = at;
  Extents flips{};
  switch (phases) {
  case StaggeredPhases::standard: flips = {0, x, x ^ y, x ^ y ^ z}; break;
  case StaggeredPhases::milc: flips = {t, t ^ x, t ^ x ^ y, 0}; break;
  case StaggeredPhases::tifr: flips = {~(y ^ z ^ t), z ^ t, ~t, 0}; break;
  case StaggeredPhases::none: break;
  }
  return (flips[mu] & 1) != 0 ? -1 : 1;
}

/// Of links that reach an odd `length` forwards.
struct LinkSigns {
  TimeBoundary boundary;
  StaggeredPhases phases = StaggeredPhases::none;
  int length = 1;

  /// For the link from `at` along `mu`, on a lattice with so many time `slices`.
  [[nodiscard]] constexpr int of(const Extents& at, int mu, int slices) const {
    const bool flips =
        mu == 3 && boundary == TimeBoundary::antiperiodic && (at[3] + length) / slices % 2 != 0;
    return (flips ? -1 : 1) * staggered_phase(phases, at, mu);
  }
};

} // namespace halograph::detail
