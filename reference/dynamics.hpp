#pragma once

// The molecular dynamics of HMC for Wilson's gauge action (Duane, Kennedy, Pendleton and Roweth,
// Phys. Lett. B 195, 216, 1987), to give a multigrid links that drift as a user's do. With A a
// link's traceless, anti-Hermitian momentum and S its staples:
//
//     H = -sum tr A^2 - beta / 3 sum Re tr plaquettes,  U' = A U,  A' = -beta / 6 [U S]
//
// where [M] is the traceless part of (M - M^+) / 2.

#include "reference.hpp"

namespace reference {

class Dynamics {
public:
  /// `links` are [site][mu][row][column]. The momenta are drawn with the weight exp(-H).
  Dynamics(const Coordinates& lattice, Values links, double beta, std::uint32_t seed);

  /// One leapfrog step, on all of the machine's cores.
  void step(double size);

  [[nodiscard]] const Values& links() const { return links_; }

  /// The mean Re tr / 3.
  [[nodiscard]] double plaquette() const;
  [[nodiscard]] double energy() const;

private:
  Coordinates lattice_;
  Values links_;
  Values momenta_;
  double beta_;
};

} // namespace reference
