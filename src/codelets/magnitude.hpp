#pragma once

// The largest real or imaginary part of a field.

#include "codelets/arrays.hpp"
#include "codelets/team.hpp"

#include <bit>

namespace halograph::detail {

/// The bits of a double that is not negative. They order as it does, with NaN above infinity, so an
/// integer maximum finds the largest exactly.
using Magnitude = std::uint64_t;

/// Raises `target` to the largest real or imaginary part of `count` numbers.
template <class Team, class Values>
constexpr void raise_magnitude(Magnitude& target, Team team, int count, Values value) {
  double largest = 0;
  team.for_each(count, [&](int i) {
    const Scalar number = convert<double>(value(i));
    largest = max_magnitude(max_magnitude(largest, number.re), number.im);
  });
  largest = team.max(largest);
  if (team.leads()) {
    team.raise(target, std::bit_cast<Magnitude>(largest) << 1 >> 1); // a NaN may have a sign
  }
}

template <class Real>
struct MeasureVector {
  static constexpr int stretch = 512;

  std::int64_t length;
  const Complex<Real>* x;
  Magnitude* largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const std::int64_t begin = std::int64_t{item} * stretch;
    const auto count = static_cast<int>(length - begin < stretch ? length - begin : stretch);
    raise_magnitude(*largest, team, count, [&](int i) { return x[begin + i]; });
  }
};

/// Raises the `Magnitude` at the start of `largest`.
Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x);

} // namespace halograph::detail
