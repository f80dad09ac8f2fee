#pragma once

// The passes that begin and end a solve and its runs, and the base of each method's own.
// launch/pass.hpp has the form of a pass.

#include "codelets/krylov/solve_state.hpp"
#include "codelets/launch/pass.hpp"

namespace halograph::detail::krylov {

/// A pass of a method whose scalars are `Own`. They are its weights, and it does nothing once the
/// run has ended. With sums, it has `update(Krylov&, Own&, totals)`, which one thread runs on them.
template <class Step, class Own>
struct MethodStep { // NOLINT(bugprone-crtp-constructor-accessibility): it is never constructed
  static constexpr int state_bytes = sizeof(KrylovState) + sizeof(Own);

  static constexpr bool skips(Scalars scalars) { return state_of(scalars).running == 0; }
  static constexpr Own weights(Scalars scalars) { return own_scalars<Own>(scalars); }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* totals, Team team) {
    if (team.leads() && !Step::skips(scalars)) {
      Krylov k(scalars);
      Own own = own_scalars<Own>(scalars);
      Step::update(k, own, totals);
      k.save();
      own_scalars<Own>(scalars) = own;
    }
  }
};

/// A pass outside the runs.
struct SolveStep {
  static constexpr int state_bytes = sizeof(KrylovState);

  static constexpr bool skips(Scalars /*scalars*/) { return false; }
  static constexpr SolveScales weights(Scalars scalars) { return state_of(scalars).scales; }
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
struct ComputeScale : SolveStep {
  static constexpr const char* name = "norm";
  static constexpr PassShape shape{.vectors = 1, .sums = 2};

  static constexpr void at(auto& v, const SolveScales& /*w*/, Scalar* sums) {
    const Scalar b = convert<double>(v[0]);
    sums[0].re += abs2(b);
    sums[1] = sums[1] + Scalar{abs2(0x1p-600 * b), abs2(0x1p600 * b)};
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* totals, Team team) {
    if (!team.leads()) {
      return;
    }
    Krylov k(scalars);
    double norm2 = totals[0].re;
    int shift = 0; // |b| is 2^shift sqrt(norm2)
    if (!is_finite(norm2) || norm2 < 0x1p-900) {
      shift = is_finite(norm2) ? -600 : 600;
      norm2 = is_finite(norm2) ? totals[1].im : totals[1].re;
    }
    const int exponent =
        norm2 > 0 && is_finite(norm2) ? std::clamp(std::ilogb(norm2) / 2 + shift, -1000, 1000) : 0;
    k.scales.scale = std::ldexp(1.0, -exponent);
    k.scales.guess_scale = norm2 != 0 && k.settings.guess ? k.scales.scale : 0;
    k.begin_solve(std::ldexp(norm2, 2 * (shift - exponent)));
    if (!k.settings.guess) {
      k.assess(k.b2);
    }
    k.save();
  }
};

/// Takes in the caller's vectors.
struct CopyIn : SolveStep {
  static constexpr const char* name = "axpy";
  static constexpr PassShape shape{.vectors = 4, .written = 2, .fresh = 2};

  template <class Real>
  static constexpr void at(std::array<Complex<Real>, 4>& v, const SolveScales& w,
                           Scalar* /*sums*/) {
    auto& [x, r, given_x, given_b] = v;
    x = w.guess_scale != 0 ? scaled(w.guess_scale, given_x) : Complex<Real>{};
    r = scaled(w.scale, given_b);
  }
};

/// Gives the caller x as it stands, and with `TakesResidual` turns A x in r into b - A x. If the
/// solve is over, the report follows.
template <bool TakesResidual>
struct CopyOut : SolveStep {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{
      .vectors = TakesResidual ? 4 : 2, .written = TakesResidual ? 2 : 1, .fresh = 1, .sums = 1};

  template <class Real, std::size_t Count>
  static constexpr void at(std::array<Complex<Real>, Count>& v, const SolveScales& w,
                           Scalar* sums) {
    v.front() = scaled(1 / w.scale, v.back());
    const Scalar ours = convert<double>(v.back());
    sums[0].im += abs2(w.scale * convert<double>(v.front()) - ours) -
                  abs2(double{std::numeric_limits<Real>::epsilon()} * ours);
    if constexpr (TakesResidual) {
      auto& [given_x, r, given_b, x] = v;
      r = scaled(w.scale, given_b) - r;
      sums[0].re += abs2(r);
    }
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* totals, Team team) {
    Krylov k(scalars);
    if constexpr (TakesResidual) {
      k.assess(totals[0].re);
    }
    k.deliver(totals[0].im);
    k.save(team);
  }
};

enum class Start : std::uint8_t {
  run,        ///< of a solve, from x = 0. The pass takes x and r.
  from_zero,  ///< of a solve of one run, with no scaling and no true residual. Likewise.
  from_guess, ///< the same, but it takes r and b, and turns A x in r into b - A x
};

/// A method's first pass. `Own::begin` is given |r|^2.
template <class Own, Start How = Start::run>
struct Begin : MethodStep<Begin<Own, How>, Own> {
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{
      .vectors = 2, .written = 1, .fresh = How == Start::from_guess ? 0 : 1, .sums = 1};

  static constexpr bool skips(Scalars /*scalars*/) { return false; }

  static constexpr void at(auto& v, const Own& /*s*/, Scalar* sums) {
    if constexpr (How == Start::from_guess) {
      auto& [r, b] = v;
      r = b - r;
      sums[0].re += abs2(r);
    } else {
      auto& [x, r] = v;
      x = {};
      sums[0].re += abs2(r);
    }
  }

  static constexpr void update(Krylov& k, Own& s, const Scalar* totals) {
    if constexpr (How != Start::run) {
      k.begin_solve(totals[0].re);
      k.assess(totals[0].re);
    }
    k.begin_run(totals[0].re);
    s.begin(totals[0].re);
  }
};

/// x += alpha p and r -= alpha q, with |r|^2: the vector part of a pass, for `Own::alpha`.
template <class Step, class Own>
struct AdvanceByAlpha : MethodStep<Step, Own> { // NOLINT(bugprone-crtp-constructor-accessibility)
  static constexpr const char* name = "axpy_norm";
  static constexpr PassShape shape{.vectors = 4, .written = 2, .sums = 1};

  static constexpr void at(auto& v, const Own& s, Scalar* sums) {
    auto& [x, r, p, q] = v;
    x = plus(x, s.alpha, p);
    r = plus(r, -s.alpha, q);
    sums[0].re += abs2(r);
  }
};

/// (u, q), likewise.
template <class Step, class Own>
struct DotStep : MethodStep<Step, Own> { // NOLINT(bugprone-crtp-constructor-accessibility)
  static constexpr const char* name = "dot";
  static constexpr PassShape shape{.vectors = 2, .sums = 1};

  static constexpr void at(auto& v, const Own& /*s*/, Scalar* sums) {
    auto& [u, q] = v;
    sums[0] = add_dot(u, q, sums[0]);
  }
};

/// omega = relaxation (t, r) / (t, t). With no relaxation, that makes |r - omega t| least.
template <class Own>
struct ComputeOmega : MethodStep<ComputeOmega<Own>, Own> {
  static constexpr const char* name = "dot";
  static constexpr PassShape shape{.vectors = 2, .sums = 2};

  static constexpr void at(auto& v, const Own& /*s*/, Scalar* sums) {
    auto& [t, r] = v;
    sums[0] = add_dot(t, r, sums[0]);
    sums[1].re += abs2(t);
  }

  static constexpr void update(Krylov& k, Own& s, const Scalar* totals) {
    s.omega = s.relaxation / totals[1].re * totals[0];
    k.require(is_finite(s.omega) && !is_zero(s.omega));
  }
};

} // namespace halograph::detail::krylov
