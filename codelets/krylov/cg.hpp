#pragma once

// The scalars and passes of CG and CGNR. solvers/krylov/cg.cpp has the recurrences.

#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail::krylov::cg {

struct State {
  Scalar alpha;
  Scalar beta;
  double rho;
  bool has_stepped;

  constexpr void begin(double r2) {
    *this = {.alpha = {}, .beta = {}, .rho = r2, .has_stepped = false};
  }
};

/// p = z + beta p
struct UpdateP : MethodStep<UpdateP, State> {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 2, .written = 1};

  static constexpr void at(auto& v, const State& s, Scalar* /*sums*/) {
    auto& [p, z] = v;
    p = is_zero(s.beta) ? z : plus(z, s.beta, p);
  }
};

/// alpha = rho / (u, q), which must be positive.
struct ComputeAlpha : DotStep<ComputeAlpha, State> {
  static constexpr void update(Krylov& k, State& s, const Scalar* totals) {
    s.alpha = {s.rho / totals[0].re, 0};
    k.require(is_finite(s.alpha) && s.alpha.re > 0);
  }
};

/// x += alpha p and r -= alpha q. For CG itself, rho = (r, r) and beta follow.
template <bool Normal>
struct UpdateXR : AdvanceByAlpha<UpdateXR<Normal>, State> {
  static constexpr void update(Krylov& k, State& s, const Scalar* totals) {
    const double r2 = totals[0].re;
    if constexpr (!Normal) {
      s.beta = {r2 / s.rho, 0};
      s.rho = r2;
    }
    k.step(r2);
  }
};

/// For CGNR: rho = (z, z), and beta from it.
struct ComputeBeta : MethodStep<ComputeBeta, State> {
  static constexpr const char* name = "norm";
  static constexpr PassShape shape{.vectors = 1, .sums = 1};

  static constexpr void at(auto& v, const State& /*s*/, Scalar* sums) { sums[0].re += abs2(v[0]); }

  static constexpr void update(Krylov& /*k*/, State& s, const Scalar* totals) {
    s.beta = {s.has_stepped ? totals[0].re / s.rho : 0, 0};
    s.rho = totals[0].re;
    s.has_stepped = true;
  }
};

} // namespace halograph::detail::krylov::cg
