#pragma once

#include <halograph/solvers/multigrid.hpp>

namespace halograph::detail {

/// Every choice for each coarse level of `lattice`, before any work. Throws for options that do not
/// fit it. Collective.
std::vector<Coarsening> plan_coarsenings(const Lattice& lattice, const MultigridOptions& options);

} // namespace halograph::detail
