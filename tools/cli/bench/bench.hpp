#pragma once

// What the benchmarks share.

#include "common/session.hpp"

#include <cmath>

namespace halograph::cli {

/// How long one repeat of a timing should last.
constexpr double repeat_seconds = 0.03;

/// The median over seven repeats of the slowest rank's time for one of `calls` calls in a row,
/// until their work has ended.
double median_seconds(const Context& context, int calls, const std::function<void()>& call);

/// The same, after a warm-up that also finds how many calls fill a repeat.
double seconds_per_call(const Context& context, const std::function<void()>& call);

using Step = std::function<void(Program&, const Vector& out, const Vector& in)>;

/// Times one step of a recorded chain in which each output is the next input. `first_result` keeps
/// the first. Where values would grow out of range, the chain takes `start` again every `lap`
/// steps.
double seconds_in_chain(const Step& record, const Vector& start, const Vector& first_result,
                        int lap = std::numeric_limits<int>::max());

/// Of an operator.
struct Timing {
  Json report;
  std::string text;
  double seconds;
  double error;
  double bound;
  std::int64_t link_bytes;
  std::int64_t traffic; ///< the bytes that one application must move on this rank
};

/// Sets it beside the bandwidth of a plain read, and throws if its result is wrong.
void print_timing(const Context& context, const Common& common, Timing timing);

/// A few times the rounding error of an operator's least precise part.
double error_bound(const CoarseOptions& options);

/// The dot of a fixed random field with `values`, over their norm. It is about 1 in size, and two
/// results' fingerprints differ by about their relative distance, whatever their grids.
std::array<double, 2> fingerprint(const Vector& values);

/// The larger of two errors, of which a NaN is the largest.
inline double worse(double a, double b) {
  return std::isnan(a) || a > b ? a : b;
}

/// Throws if a benchmark has timed wrong code.
void require_right(double error, double bound);

/// Source `i` of a random vector has the seed `seed_of(seed, i)`.
constexpr std::uint32_t seed_of(int seed, int source) {
  return static_cast<std::uint32_t>(seed + (source << 16));
}

Vector random_vector(const Lattice& lattice, VectorShape shape, int sources, int seed);

/// The worst source's |values - exact| / |exact|, over some sites spread through each rank's part:
/// all of them where that is quick. `effort` is the cost of `exact`, as against one application's.
double sampled_error(const Vector& values,
                     const std::function<reference::Values(int source, const Extents& site)>& exact,
                     int effort = 1);

/// Sets random links and clover terms of these amplitudes, and gives the same for the reference.
reference::Operator make_random(CoarseOperator& m, bool symmetric, double hop, double clover);

/// Sets random links for which X^-1 D has eigenvalues of the size `sqrt(reach)`, on average. Those
/// of the symmetric Schur operator then fill a disc of radius `reach` around 1, or for symmetric
/// links the span from 1 to 1 + 4 `reach`.
reference::Operator make_hard(CoarseOperator& m, bool symmetric, double reach);

} // namespace halograph::cli
