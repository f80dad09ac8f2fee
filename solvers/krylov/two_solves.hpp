#pragma once

#include "solvers/krylov/solver_state.hpp"

namespace halograph::detail {

/// Solves B A x = b, as B y = b by `first` and then A x = y by `second`. If they start from an
/// initial guess, `a` is A, which gives that of y; and otherwise it is null. Collective.
std::shared_ptr<SolverState> two_solves(std::shared_ptr<SolverState> first,
                                        std::shared_ptr<SolverState> second,
                                        std::shared_ptr<const LinearOperator> a);

} // namespace halograph::detail
