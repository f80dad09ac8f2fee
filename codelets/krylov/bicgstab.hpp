#pragma once

// The scalars and passes of BiCGStab. solvers/krylov/bicgstab.cpp has the recurrence.

#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail::krylov::bicgstab {

struct State {
  static constexpr double relaxation = 1;

  Scalar alpha;
  Scalar beta;
  Scalar omega;
  Scalar rho;

  constexpr void begin(double r2) {
    *this = {.alpha = {}, .beta = {}, .omega = {}, .rho = {r2, 0}};
  }
};

/// p = r + beta (p - omega v)
struct UpdateP : MethodStep<UpdateP, State> {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 3, .written = 1};

  static constexpr void at(auto& values, const State& s, Scalar* /*sums*/) {
    auto& [p, r, v] = values;
    p = is_zero(s.beta) ? r : plus(r, s.beta, plus(p, -s.omega, v));
  }
};

/// alpha = rho / (r0, v)
struct ComputeAlpha : DotStep<ComputeAlpha, State> {
  static constexpr void update(Krylov& k, State& s, const Scalar* totals) {
    s.alpha = s.rho / totals[0];
    k.require(is_finite(s.alpha) && !is_zero(s.alpha));
  }
};

/// x += alpha p, and s = r - alpha v in the place of r. This half step counts only if it converges.
struct UpdateS : AdvanceByAlpha<UpdateS, State> {
  static constexpr void update(Krylov& k, State& /*s*/, const Scalar* totals) {
    if (totals[0].re <= k.target2) {
      k.step(totals[0].re);
    }
  }
};

/// x += omega s and r = s - omega t, with the next rho = (r0, r) and beta.
struct UpdateXR : MethodStep<UpdateXR, State> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 4, .written = 2, .sums = 2};

  static constexpr void at(auto& v, const State& s, Scalar* sums) {
    auto& [x, r, t, r0] = v;
    x = plus(x, s.omega, r);
    r = plus(r, -s.omega, t);
    sums[0].re += abs2(r);
    sums[1] = add_dot(r0, r, sums[1]);
  }

  static constexpr void update(Krylov& k, State& s, const Scalar* totals) {
    s.beta = (totals[1] / s.rho) * (s.alpha / s.omega);
    s.rho = totals[1];
    k.step(totals[0].re);
  }
};

} // namespace halograph::detail::krylov::bicgstab
