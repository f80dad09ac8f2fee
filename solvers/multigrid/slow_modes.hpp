#pragma once

// Trials of a multigrid on the modes that are hardest for it. All are collective.

#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// How many steps GCR takes on the last level, for a source that is as rich in low modes as those
/// of a cycle.
int coarsest_steps(const LevelBelow& last);

/// Whether the cycle, with the level's deflation, reduces a residual in the lowest modes.
bool cycle_converges(const Level& level, std::span<const LevelBelow> below);

} // namespace halograph::detail
