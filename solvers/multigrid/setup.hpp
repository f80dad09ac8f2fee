#pragma once

#include "solvers/multigrid/coarsening_plan.hpp"
#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// The coarse levels of the plan, one after another. Collective.
std::vector<LevelBelow> set_up_levels(const Level& fine, const MultigridPlan& plan,
                                      const MultigridOptions& options);

/// To what the coarse correction leaves of noise, and then of that after smoothing. The second has
/// the modes that the cycle is slowest on.
void fit_smoother(const Level& level, const LevelBelow& below);

} // namespace halograph::detail
