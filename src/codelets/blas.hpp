#pragma once

#include "codelets/team.hpp"
#include "fields/formats.hpp"

#include <halograph/graph/buffer.hpp>

namespace halograph::detail {

/// `count` arrays of complex numbers, one after another in a buffer.
struct Arrays {
  Buffer buffer;
  Precision precision = Precision::f64;
  int count = 1;
};

/// The complex numbers in each array.
inline std::int64_t length_of(const Arrays& arrays) {
  return static_cast<std::int64_t>(arrays.buffer.size()) / complex_bytes(arrays.precision) /
         arrays.count;
}

/// An array cut into stretches, an item each.
struct Stretches {
  std::int64_t length;
  int stretch;

  [[nodiscard]] constexpr int count() const {
    return static_cast<int>(divide_up<std::int64_t>(length, stretch));
  }
  [[nodiscard]] constexpr std::int64_t begin(int i) const { return std::int64_t{i} * stretch; }
  [[nodiscard]] constexpr int size(int i) const {
    const std::int64_t left = length - begin(i);
    return static_cast<int>(left < stretch ? left : stretch);
  }
};

/// out = base + factor * sum_i coefficient[i] * x[i], in the wider of the two precisions.
///
/// A null base is zero, and null coefficients are ones. `out` may be `base`, or the one `x`. A term
/// whose coefficient is zero is not read, so it may hold anything.
template <class Out, class In>
struct Combine {
  using Real = decltype(Out{} * In{});

  Stretches stretches;
  Complex<Out>* out;
  const Complex<Out>* base;
  const Complex<In>* x;
  int terms;
  Complex<double> factor;
  const Complex<double>* coefficients;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    team.for_each(stretches.size(item), [&](int i) {
      const std::int64_t at = stretches.begin(item) + i;
      Complex<Real> sum{};
      for (int term = 0; term < terms; ++term) {
        const auto weight =
            coefficients != nullptr ? convert<Real>(coefficients[term]) : Complex<Real>{1, 0};
        if (weight.re != 0 || weight.im != 0) {
          sum = multiply_add(weight, convert<Real>(x[term * stretches.length + at]), sum);
        }
      }
      const Complex<Real> start = base != nullptr ? convert<Real>(base[at]) : Complex<Real>{};
      out[at] = convert<Out>(multiply_add(convert<Real>(factor), sum, start));
    });
  }
};

/// The weights of `Combine`'s terms.
struct Weights {
  Complex<double> factor{1, 0};
  Buffer coefficients = {}; ///< complex f64 numbers on the device, or empty
};

/// `base` has the precision of `out`, or is empty.
Codelet combine_codelet(const Arrays& out, const Buffer& base, const Weights& weights,
                        const Arrays& x);

} // namespace halograph::detail
