#pragma once

// The passes of a solve, and of the methods that need no basis. pass.hpp has the form. Here a
// step's epilogue is `then`, which one thread runs.

#include "codelets/krylov/solve_state.hpp"
#include "codelets/launch/pass.hpp"

namespace halograph::detail::steps {

/// A step `InRun` does nothing once its run has ended.
template <class Step, bool InRun = true>
struct KrylovStep { // NOLINT(bugprone-crtp-constructor-accessibility): it is never constructed
  static constexpr int state_bytes = sizeof(KrylovState);

  static constexpr bool skips(Scalars scalars) { return InRun && state_of(scalars).running == 0; }
  static constexpr KrylovWeights weights(Scalars scalars) { return state_of(scalars).weights; }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* totals, Team team) {
    if (team.leads() && !skips(scalars)) {
      Krylov k(scalars);
      Step::then(k, totals);
      k.save();
    }
  }
};

/// y + a x
template <class Real>
constexpr Complex<Real> plus(Complex<Real> y, Scalar a, Complex<Real> x) {
  return multiply_add(convert<Real>(a), x, y);
}

template <class Real>
constexpr Complex<Real> scaled(double scale, Complex<Real> x) {
  return convert<Real>(scale * convert<double>(x));
}

/// |b| at three scales, of which one is sure to be in range.
struct Measure : KrylovStep<Measure, false> {
  static constexpr const char* name = "norm";
  static constexpr PassShape shape{.vectors = 1, .sums = 2};

  static constexpr void at(auto& v, const KrylovWeights& /*w*/, Scalar* sums) {
    const Scalar b = convert<double>(v[0]);
    sums[0].re += abs2(b);
    sums[1] = sums[1] + Scalar{abs2(0x1p-600 * b), abs2(0x1p600 * b)};
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    double norm2 = totals[0].re;
    int shift = 0; // |b| is 2^shift sqrt(norm2)
    if (!is_finite(norm2) || norm2 < 0x1p-900) {
      shift = is_finite(norm2) ? -600 : 600;
      norm2 = is_finite(norm2) ? totals[1].im : totals[1].re;
    }
    const int exponent =
        norm2 > 0 && is_finite(norm2) ? std::clamp(std::ilogb(norm2) / 2 + shift, -1000, 1000) : 0;
    k.weights.scale = std::ldexp(1.0, -exponent);
    k.weights.guess_scale = norm2 != 0 && k.settings.guess ? k.weights.scale : 0;
    k.begin_solve(std::ldexp(norm2, 2 * (shift - exponent)));
    if (!k.settings.guess) {
      k.assess(k.b2);
    }
  }
};

/// Takes in the caller's vectors.
struct Load : KrylovStep<Load, false> {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 5, .written = 3, .fresh = 3};

  template <class Real>
  static constexpr void at(std::array<Complex<Real>, 5>& v, const KrylovWeights& w,
                           Scalar* /*sums*/) {
    auto& [x, b, r, given_x, given_b] = v;
    x = w.guess_scale != 0 ? scaled(w.guess_scale, given_x) : Complex<Real>{};
    r = b = scaled(w.scale, given_b);
  }
};

/// Gives the caller x as it stands, and with `TakesResidual` turns A x in r into b - A x. If the
/// solve is over, the report follows.
template <bool TakesResidual>
struct Deliver : KrylovStep<Deliver<TakesResidual>, false> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{
      .vectors = TakesResidual ? 4 : 2, .written = TakesResidual ? 2 : 1, .fresh = 1, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* sums) {
    v.front() = scaled(1 / w.scale, v.back());
    sums[0].im += is_finite(convert<double>(v.front())) ? 0 : 1;
    if constexpr (TakesResidual) {
      auto& [given_x, r, b, x] = v;
      r = b - r;
      sums[0].re += abs2(r);
    }
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* totals, Team team) {
    Krylov k(scalars);
    if constexpr (TakesResidual) {
      k.assess(totals[0].re);
    }
    k.deliver(totals[0].im == 0);
    team.sync();
    if (team.leads()) {
      k.save();
    }
    if (k.solving == 0) {
      auto* to =
          static_cast<double*>(static_cast<void*>(static_cast<SolveSummary*>(scalars.outbox) + 1));
      team.for_each(std::min(k.iterations, k.settings.history - 1) + 1,
                    [&](int i) { to[i] = history_of(scalars)[i]; });
    }
  }
};

/// Begins a run from x = 0.
struct Start : KrylovStep<Start, false> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 2, .written = 1, .fresh = 1, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& /*w*/, Scalar* sums) {
    auto& [x, r] = v;
    x = {};
    sums[0].re += abs2(r);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) { k.begin_run(totals[0].re); }
};

/// Begins a solve of one run, with no scaling and no true residual. It starts from x = 0, or with
/// `Guess` turns A x in r into b - A x.
template <bool Guess>
struct Plunge : KrylovStep<Plunge<Guess>, false> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 2, .written = 1, .fresh = Guess ? 0 : 1, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* sums) {
    if constexpr (Guess) {
      auto& [r, b] = v;
      r = b - r;
      sums[0].re += abs2(r);
    } else {
      Start::at(v, w, sums);
    }
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    k.begin_solve(totals[0].re);
    k.assess(totals[0].re);
    k.begin_run(totals[0].re);
  }
};

/// omega, which makes r - omega t least.
struct Fit : KrylovStep<Fit> {
  static constexpr const char* name = "dot";
  static constexpr PassShape shape{.vectors = 2, .sums = 2};

  static constexpr void at(auto& v, const KrylovWeights& /*w*/, Scalar* sums) {
    auto& [t, r] = v;
    sums[0] = add_dot(t, r, sums[0]);
    sums[1].re += abs2(t);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    k.weights.omega = k.settings.relaxation / totals[1].re * totals[0];
    k.require(is_finite(k.weights.omega) && !is_zero(k.weights.omega));
  }
};

/// x += omega r and r -= omega t.
struct Relax : KrylovStep<Relax> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 3, .written = 2, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* sums) {
    auto& [x, r, t] = v;
    x = plus(x, w.omega, r);
    r = plus(r, -w.omega, t);
    sums[0].re += abs2(r);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) { k.step(totals[0].re); }
};

/// p = z + beta p
struct Turn : KrylovStep<Turn> {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 2, .written = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* /*sums*/) {
    auto& [p, z] = v;
    p = is_zero(w.beta) ? z : plus(z, w.beta, p);
  }
};

enum class Family : std::uint8_t { cg, cgnr, bicgstab };

/// alpha = rho / <u, q>. Conjugate gradients need that real and positive.
template <bool Positive>
struct Pivot : KrylovStep<Pivot<Positive>> {
  static constexpr const char* name = "dot";
  static constexpr PassShape shape{.vectors = 2, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& /*w*/, Scalar* sums) {
    auto& [u, q] = v;
    sums[0] = add_dot(u, q, sums[0]);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    const Scalar alpha = Positive ? Scalar{k.rho.re / totals[0].re, 0} : k.rho / totals[0];
    k.weights.alpha = alpha;
    k.require(is_finite(alpha) && (Positive ? alpha.re > 0 : !is_zero(alpha)));
  }
};

/// x += alpha p and r -= alpha q.
template <Family Method>
struct Advance : KrylovStep<Advance<Method>> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 4, .written = 2, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* sums) {
    auto& [x, r, p, q] = v;
    x = plus(x, w.alpha, p);
    r = plus(r, -w.alpha, q);
    sums[0].re += abs2(r);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    const double r2 = totals[0].re;
    if (Method == Family::cg) {
      k.weights.beta = {r2 / k.rho.re, 0};
      k.rho = {r2, 0};
    }
    if (Method != Family::bicgstab || r2 <= k.target2) { // which is only half of its step
      k.step(r2);
    }
  }
};

/// rho = |z|^2 of the normal equations' residual, and beta from it.
struct Gradient : KrylovStep<Gradient> {
  static constexpr const char* name = "norm";
  static constexpr PassShape shape{.vectors = 1, .sums = 1};

  static constexpr void at(auto& v, const KrylovWeights& /*w*/, Scalar* sums) {
    sums[0].re += abs2(v[0]);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    k.weights.beta = {k.cycle > 0 ? totals[0].re / k.rho.re : 0, 0};
    k.rho = {totals[0].re, 0};
    k.cycle = 1;
  }
};

/// The second half of a BiCGStab step: as `Relax`, and the next rho = <shadow, r>.
struct Stabilise : KrylovStep<Stabilise> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 4, .written = 2, .sums = 2};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* sums) {
    auto& [x, r, t, shadow] = v;
    x = plus(x, w.omega, r);
    r = plus(r, -w.omega, t);
    sums[0].re += abs2(r);
    sums[1] = add_dot(shadow, r, sums[1]);
  }

  static constexpr void then(Krylov& k, const Scalar* totals) {
    k.weights.beta = (totals[1] / k.rho) * (k.weights.alpha / k.weights.omega);
    k.rho = totals[1];
    k.step(totals[0].re);
  }
};

/// p = r + beta (p - omega q)
struct BiTurn : KrylovStep<BiTurn> {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 3, .written = 1};

  static constexpr void at(auto& v, const KrylovWeights& w, Scalar* /*sums*/) {
    auto& [p, r, q] = v;
    p = is_zero(w.beta) ? r : plus(r, w.beta, plus(p, -w.omega, q));
  }
};

} // namespace halograph::detail::steps
