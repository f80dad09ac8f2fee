#pragma once

// Reductions. Sums are in f64 and in an order that only the sizes decide, so they repeat exactly.

#include "codelets/blas.hpp"
#include "codelets/team.hpp"

#include <bit>

namespace halograph::detail {

/// How an array is cut into the parts of a sum.
constexpr Stretches parts_of(std::int64_t length) {
  constexpr std::int64_t shortest = 256;
  constexpr std::int64_t most = 4096;
  return {length, static_cast<int>(std::max(shortest, divide_up(length, most)))};
}

/// parts[i][p] = sum over stretch p of conj(x[i]) y. Neighbouring items share their stretch of y.
template <class Real>
struct PartialDots {
  Stretches stretches;
  Divisor count;
  const Complex<Real>* x;
  const Complex<Real>* y;
  Complex<double>* parts;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int i = item % count;
    const int p = item / count;
    const Complex<Real>* left = x + i * stretches.length + stretches.begin(p);
    const Complex<Real>* right = y + stretches.begin(p);
    Complex<double> sum{};
    team.for_each(stretches.size(p), [&](int j) {
      sum = sum + multiply_add(conj(convert<double>(left[j])), convert<double>(right[j]), {});
    });
    sum = {team.sum(sum.re), team.sum(sum.im)};
    if (team.leads()) {
      parts[i * stretches.count() + p] = sum;
    }
  }
};

/// Where the terms of several sums lie: term p of sum i at i * sum_stride + p * term_stride.
struct SumLayout {
  int sums;
  int terms;
  int sum_stride;
  int term_stride;
};

/// Adds up each sum. With an `order`, its entry p stands for p.
struct SumParts {
  SumLayout layout;
  const Complex<double>* parts;
  const std::int32_t* order;
  Complex<double>* sums;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    Complex<double> sum{};
    team.for_each(layout.terms, [&](int p) {
      const std::int64_t term = order != nullptr ? order[p] : p;
      sum = sum + parts[std::int64_t{item} * layout.sum_stride + term * layout.term_stride];
    });
    sum = {team.sum(sum.re), team.sum(sum.im)};
    if (team.leads()) {
      sums[item] = sum;
    }
  }
};

/// The bits of a double that is not negative. They order as it does, with NaN above infinity, so an
/// integer maximum finds the largest exactly.
using Magnitude = std::uint64_t;

/// Raises `target` to the largest real or imaginary part of `count` numbers.
template <class Team, class Values>
constexpr void raise_magnitude(Magnitude& target, Team team, int count, Values value) {
  double largest = 0;
  team.for_each(count, [&](int i) {
    const Complex<double> number = convert<double>(value(i));
    largest = max_magnitude(max_magnitude(largest, number.re), number.im);
  });
  largest = team.max(largest);
  if (team.leads()) {
    team.raise(target, std::bit_cast<Magnitude>(largest) << 1 >> 1); // a NaN may have a sign
  }
}

template <class Real>
struct MeasureVector {
  Stretches stretches;
  const Complex<Real>* x;
  Magnitude* largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    raise_magnitude(*largest, team, stretches.size(item),
                    [&](int i) { return x[stretches.begin(item) + i]; });
  }
};

/// `parts` takes `parts_of(length).count()` complex f64 numbers for each array of `x`.
Codelet partial_dots_codelet(const Buffer& parts, const Arrays& x, const Buffer& y);
Codelet sum_codelet(const Buffer& sums, const Buffer& parts, const SumLayout& layout,
                    const Buffer& order = {});
Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x);

} // namespace halograph::detail
