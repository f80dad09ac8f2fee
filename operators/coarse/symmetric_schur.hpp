#pragma once

// The two hops of a symmetric Schur operator in one reading of symmetric links.

#include "operators/coarse/coarse_state.hpp"

namespace halograph::detail {

/// Whether one source, and not the adjoint, goes by codelets/dslash/symmetric_schur.hpp.
/// Collective.
bool prefers_symmetric_schur(CoarseState& m);

void record_symmetric_schur(Program& program, CoarseState& m, const SchurHops& job);

} // namespace halograph::detail
