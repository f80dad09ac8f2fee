#pragma once

#include "solvers/krylov/solver_state.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace halograph::detail {

struct SystemParts {
  const Coarsenable& m; ///< in the precision of the answer
  std::function<const Hierarchy&(bool dagger)> hierarchy;
  /// Is told of the worst source of each solve that has been waited for.
  std::function<void(int sources, const SolveReport&)> observe;
};

/// As `Multigrid::solver`. Every system is solved by the full one of M or M^+.
std::shared_ptr<SolverState> solver_of_system(const SystemParts& parts,
                                              const SolverOptions& options,
                                              const MultigridSystem& system);

} // namespace halograph::detail
