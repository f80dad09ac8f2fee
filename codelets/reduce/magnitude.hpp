#pragma once

// The largest real or imaginary part of a field.

#include "codelets/launch/arrays.hpp"
#include "codelets/launch/team.hpp"

#include <bit>

namespace halograph::detail {

/// The bits of a double that is not negative. They order as it does, with NaN above infinity, so an
/// integer maximum finds the largest exactly.
using Magnitude = std::uint64_t;

/// As a term of an all-reduce.
struct Largest {
  Magnitude bits;

  void merge(const Largest& other) { bits = std::max(bits, other.bits); }
};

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

/// Each source's is the real part of a `Scalar`.
constexpr int magnitude_pitch = sizeof(Scalar) / sizeof(Magnitude);

template <class Real>
struct MeasureVector {
  Stretches numbers;
  const Complex<Real>* x;
  Magnitude* largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    raise_magnitude(largest[numbers.source_of(item) * magnitude_pitch], team,
                    numbers.length_of(item), [&](int i) { return x[numbers.at(item, i)]; });
  }
};

/// An item is a source.
struct MergeMagnitudes {
  int ranks;
  int sources;
  const Scalar* all; ///< [rank][source]
  Magnitude* largest;

  template <class Team>
  constexpr void operator()(int source, Team team) const {
    raise_magnitude(largest[source * magnitude_pitch], team, ranks,
                    [&](int rank) { return all[std::int64_t{rank} * sources + source]; });
  }
};

/// Both raise the magnitudes in `largest`. `all` holds those of each rank, or their largest.
Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x);
Codelet merge_magnitudes_codelet(const Buffer& largest, const Buffer& all);

} // namespace halograph::detail
