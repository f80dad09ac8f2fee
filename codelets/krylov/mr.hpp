#pragma once

// The scalars and passes of MR. solvers/krylov/mr.cpp has the recurrence.

#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail::krylov::mr {

struct State {
  double relaxation;
  Scalar omega = {};

  constexpr void begin(double /*r2*/) {}
};

/// x += omega r and r -= omega t.
struct UpdateXR : MethodStep<UpdateXR, State> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 3, .written = 2, .sums = 1};

  static constexpr void at(auto& v, const State& s, Scalar* sums) {
    auto& [x, r, t] = v;
    x = plus(x, s.omega, r);
    r = plus(r, -s.omega, t);
    sums[0].re += abs2(r);
  }

  static constexpr void update(Krylov& k, State& /*s*/, const Scalar* totals) {
    k.step(totals[0].re);
  }
};

} // namespace halograph::detail::krylov::mr
