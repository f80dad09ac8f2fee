#pragma once

#include "fine/propagate.hpp"

namespace halograph::cli {

/// Is shown each batch of the solutions, and the number of its first source.
using Inspector = std::function<void(const Vector& x, int first)>;

/// Solves for a point in each spin and colour, and sums the correlator.
Outcome pion(const Fermion& fermion, const Pion& command, ProgressLine& progress,
             const Inspector& inspect = {});

} // namespace halograph::cli
