#pragma once

#include "solvers/krylov/solver_state.hpp"

namespace halograph::detail {

/// For a system A on one parity whose inverse is `after` (M^-1 on that parity) `before`, where the
/// operator that is iterated with is a Schur operator of M. Each map may be empty, for 1.
struct Lift {
  using Map = std::function<void(Program&, const Vector& out, const Vector& in)>;

  Map before;
  Map after;
};

/// As `Solver`'s constructor.
std::shared_ptr<SolverState> krylov_solver(const LinearOperator& a, const LinearOperator& inner,
                                           const SolverOptions& options,
                                           const std::optional<Lift>& lift = {});

} // namespace halograph::detail
