#pragma once

// The two hops of a symmetric Schur operator, by whichever way is faster.

#include "operators/coarse_state.hpp"

namespace halograph::detail {

/// out = addend - H H in, with H = X^-1 D, or the same with H^+.
struct SchurHops {
  Vector out;
  Vector in;
  std::optional<Vector> addend;
  Vector middle; ///< for the other parity
  bool dagger;
  std::array<bool, 4> comm_dim;
};

/// Whether one source, and not the adjoint, goes by codelets/round_trip.hpp. Collective.
bool prefers_round_trip(CoarseState& m);

void record_schur_hops(Program& program, CoarseState& m, const SchurHops& job);

} // namespace halograph::detail
