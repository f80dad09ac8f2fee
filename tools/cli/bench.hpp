#pragma once

// What the benchmarks share.

#include "session.hpp"

namespace halograph::cli {

/// How long one repeat of a timing should last.
constexpr double repeat_seconds = 0.03;

/// The median over seven repeats of the slowest rank's time for one of `calls` calls in a row,
/// until their work has ended.
double median_seconds(const Context& context, int calls, const std::function<void()>& call);

/// The same, after a warm-up that also finds how many calls fill a repeat.
double seconds_per_call(const Context& context, const std::function<void()>& call);

/// A few times the rounding error of an operator's least precise part.
double error_bound(const CoarseOptions& options);

/// The dot of a fixed random field with `values`, over their norm. It is about 1 in size, and two
/// results' fingerprints differ by about their relative distance, whatever their grids.
std::array<double, 2> fingerprint(const Vector& values);

/// Throws if a benchmark has timed wrong code.
void require_right(double error, double bound);

/// Sets random links for which the eigenvalues of the symmetric Schur operator fill a disc of
/// radius 0.93 around 1, so that a Krylov step gains about 7%. Gives the same operator for the
/// reference.
reference::Operator make_hard(CoarseOperator& m);

} // namespace halograph::cli
