#pragma once

// What the methods that keep a basis of vectors share.

#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail::krylov {

/// Solves U y = rhs in place, with `rhs` in scratch memory. `upper(j, j)` is the diagonal's
/// inverse.
template <class Team, class Upper>
constexpr void back_substitute(Team team, int count, Upper upper, Scalar* rhs, Scalar* y) {
  for (int j = count - 1; j >= 0; --j) {
    team.sync();
    const Scalar value = upper(j, j).re * rhs[j];
    team.for_each(j + 1, [&](int i) {
      if (i == j) {
        y[j] = value;
      } else {
        rhs[i] = multiply_add(-upper(i, j), value, rhs[i]);
      }
    });
  }
}

/// The loads that a thread keeps in flight: for a long basis, and for a short one.
template <class Real>
constexpr int long_batch = 64 / sizeof(Real);
constexpr int short_batch = 3;

/// sum + the first `count` arrays of `block` times `weights`, at one place.
template <int Batch, class Team, class Real>
constexpr Pair<Real> add_terms(Pair<Real> sum, const Scalar* weights, int sign,
                               const Pair<Real>* block, std::int64_t pairs, int count) {
  constexpr int batch = std::is_same_v<Team, Solo> ? 1 : Batch;
  for (int first = 0; first < count; first += batch) {
    std::array<Pair<Real>, batch> terms{};
    std::array<Scalar, batch> by{};
    for (int b = 0; b < batch; ++b) {
      const int i = first + b < count ? first + b : first; // a branch would serialise the loads
      terms[b] = block[i * pairs];
      by[b] = weights[i];
    }
    for (int b = 0; b < batch; ++b) {
      const auto factor = static_cast<Real>(first + b < count ? sign : 0);
      sum = multiply_add(factor * convert<Real>(by[b]), terms[b], sum);
    }
  }
  return sum;
}

/// The items of an update of x and r.
inline Stretches update_stretches(const Arrays& x) {
  return {stack_of(x), stretch_for(stack_of(x))};
}

/// For one that reads `bytes` in all.
inline Workload update_workload(const Arrays& x, std::size_t bytes) {
  const int items = update_stretches(x).count();
  return {.items = items,
          .bytes_per_item = static_cast<std::int64_t>(bytes) / items,
          .flops = 8.0 * static_cast<double>(bytes) / complex_bytes(x.precision)};
}

} // namespace halograph::detail::krylov
