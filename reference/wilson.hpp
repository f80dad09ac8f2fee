#pragma once

// The Wilson-clover operator written plainly, with whole gamma matrices and no projection.

#include "reference.hpp"

namespace reference {

struct Wilson {
  Coordinates lattice;
  Field links; ///< [site][mu][row][column]
  double mass = 0;
  double csw = 0;
  double time_sign = -1;
  // As in `halograph::WilsonOptions`.
  std::array<double, 4> theta{};
  double twisted_mass = 0;
  std::array<double, 2> twist_shifts{};
  double space_hop = 1;
  std::optional<double> space_csw = {};
  bool is_open = false;
  double cf = 1;
  Field clover = {}; ///< [site][chirality][row][column], if the caller has its own
};

/// SU(3) links that stray from 1 by about `disorder`.
Field random_gauge(std::uint32_t seed, double disorder);

/// The 12 numbers of the result at `x`.
Values apply_at(const Wilson& d, const Field& in, const Flags& flags, const Coordinates& x);

/// The same for the symmetric even Schur operator 1 - X^-1 D X^-1 D, where X is positive.
Values schur_at(const Wilson& d, const Field& in, const Coordinates& x);

} // namespace reference
