#pragma once

#include "coarse/solve.hpp"
#include "fine/fine.hpp"

namespace halograph::cli {

/// Is shown each batch of the solutions, and the number of its first source.
using Inspector = std::function<void(const Vector& x, int first)>;

/// Solves for a point at the origin in each spin and colour, and sums the correlator.
Outcome pion(const Fermion& fermion, const Propagation& how, const MultigridOptions& levels,
             const Common& common, ProgressLine& progress, const Inspector& inspect = {});

} // namespace halograph::cli
