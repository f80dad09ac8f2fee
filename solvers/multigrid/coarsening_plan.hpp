#pragma once

#include <halograph/solvers/multigrid.hpp>

namespace halograph::detail {

/// On the fine level, if that has a polynomial.
bool smooths_in_half(const Lattice& lattice, const MultigridOptions& options);

/// Every choice for each coarse level of `lattice`, whose vectors have `n` numbers a site, before
/// any work. Throws for options that do not fit it. Collective.
std::vector<Coarsening> plan_coarsenings(const Lattice& lattice, int n,
                                         const MultigridOptions& options);

} // namespace halograph::detail
