#pragma once

// The signs and phases that an operator gives the links of a gauge field.

#include <array>

namespace halograph {

/// Space is periodic.
enum class TimeBoundary {
  antiperiodic,
  periodic,
  /// For a Wilson operator, as in openQCD: the first and the last slice have no hops and no field
  /// strength, so a solution vanishes there if its source does.
  open
};

/// For x, y, z and t. Every hop's link U_mu is multiplied by exp(i pi theta_mu / L_mu).
using BoundaryPhases = std::array<double, 4>;

/// The staggered phases eta_x, eta_y, eta_z and eta_t, at the global coordinates x, y, z and t.
enum class StaggeredPhases {
  standard, ///< 1, (-1)^x, (-1)^(x+y), (-1)^(x+y+z)
  milc,     ///< (-1)^t, (-1)^(t+x), (-1)^(t+x+y), 1
  tifr,     ///< -(-1)^(y+z+t), (-1)^(z+t), -(-1)^t, 1
  none      ///< all 1, for links that have them already
};

} // namespace halograph
