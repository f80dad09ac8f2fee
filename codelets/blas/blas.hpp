#pragma once

// Linear combinations: one kernel for zero, copy, scale and the whole axpy family.

#include "codelets/launch/arrays.hpp"
#include "codelets/launch/team.hpp"

namespace halograph::detail {

constexpr std::size_t max_combine_terms = 16;
constexpr std::size_t max_combine_outputs = 8;

/// `factor` times a number in device memory, or times 1 without one.
struct Weight {
  Scalar factor;
  const Scalar* values;
  int source_pitch;

  [[nodiscard]] constexpr Scalar at(int source, int i) const {
    return values != nullptr ? factor * values[std::int64_t{source} * source_pitch + i] : factor;
  }
};

/// y[j] = keep y[j] + sum_i a[i * pitch + j] x[i], in the wider of the two precisions. Each x is
/// read once. What has a weight of zero does not count, so it may hold anything.
template <class Out, class In>
struct Combine {
  using Real = decltype(Out{} * In{});
  static constexpr int most = max_combine_outputs;

  Stretches stretches;
  std::array<Pair<Out>*, most> y;
  std::array<const Pair<In>*, max_combine_terms> x;
  int outputs;
  int terms;
  int pitch;
  Weight keep;
  Weight a;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int source = stretches.source_of(item, team);
    const auto kept = convert<Real>(keep.at(source, 0));
    stretches.for_each(item, team, [&](std::int64_t at) {
      std::array<Pair<Real>, most> sums{};
      for (int j = 0; j < most; ++j) { // a fixed length, so that the sums stay in registers
        if (j < outputs && !is_zero(kept)) {
          sums[j] = multiply_add(kept, convert<Real>(y[j][at]), {});
        }
      }
      for (int i = 0; i < terms; ++i) {
        const Pair<Real> term = convert<Real>(x[i][at]);
        for (int j = 0; j < most; ++j) {
          if (j < outputs) {
            const auto weight = convert<Real>(a.at(source, i * pitch + j));
            sums[j] = is_zero(weight) ? sums[j] : multiply_add(weight, term, sums[j]);
          }
        }
      }
      for (int j = 0; j < most; ++j) {
        if (j < outputs) {
          y[j][at] = convert<Out>(sums[j]);
        }
      }
    });
  }
};

/// The same for one y and at most one x, with none of the work that lists take.
template <class Out, class In>
struct Axpby {
  using Real = decltype(Out{} * In{});

  Stretches stretches;
  Pair<Out>* y;
  const Pair<In>* x; ///< may be null
  Weight keep;
  Weight a;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int source = stretches.source_of(item, team);
    const auto kept = convert<Real>(keep.at(source, 0));
    const auto weight = x != nullptr ? convert<Real>(a.at(source, 0)) : Complex<Real>{};
    Pair<Out>* const to = y;
    const Pair<In>* const from = x;
    const bool keeps = !is_zero(kept);
    const bool adds = !is_zero(weight);
    stretches.for_each(item, team, [=](std::int64_t at) {
      const Pair<Real> own = keeps ? convert<Real>(to[at]) : Pair<Real>{};
      const Pair<Real> term = adds ? convert<Real>(from[at]) : Pair<Real>{};
      to[at] = convert<Out>(multiply_add(weight, term, multiply_add(kept, own, {})));
    });
  }
};

/// out = G in. An item is one source of a site.
template <class Real>
struct ChiralSign {
  Complex<Real>* out;
  const Complex<Real>* in;
  int n;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const std::int64_t first = std::int64_t{item} * n;
    team.for_each(n, [&](int i) { out[first + i] = 2 * i < n ? in[first + i] : -in[first + i]; });
  }
};

Codelet chiral_sign_codelet(const Buffer& out, const Buffer& in, int n, Precision precision);

/// A `Weight` before it is bound.
struct Weights {
  Scalar factor{1, 0};
  Buffer values = {};   ///< `Scalar`s on the device, or empty
  int source_pitch = 0; ///< from those of one source to the next
};

/// Each `Arrays` is a single one. There may be no `x`; the one `x` may be the one `y`.
Codelet combine_codelet(std::span<const Arrays> y, const Weights& keep, std::span<const Arrays> x,
                        const Weights& a, int pitch = 1);

} // namespace halograph::detail
