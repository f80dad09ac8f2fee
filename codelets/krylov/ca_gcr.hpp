#pragma once

// The scalars and kernels of CA-GCR. solvers/krylov/ca_gcr.cpp has the recurrence.

#include "codelets/krylov/basis.hpp"

namespace halograph::detail::krylov::ca_gcr {

constexpr int max_basis = 32;

/// The table is the weights of the powers.
struct alignas(Scalar) State {
  double shift; ///< of the powers
  int basis;
  int taken = 0;     ///< powers that the pending update uses
  double drift2 = 0; ///< an estimate of |r - (b - A x)|^2 in this run

  constexpr void begin(double /*r2*/) { drift2 = 0; }
};

/// The epilogue of the Gram matrix of (v[1], ..., v[basis], r).
///
/// Elimination takes in the A v[j] = v[j + 1] + shift v[j] one by one, and leaves the least squared
/// residual so far in the last corner. It ends at convergence, or at a power that rounding has made
/// dependent on the rest.
struct LeastSquares {
  static constexpr int state_bytes = sizeof(KrylovState) + sizeof(State);

  static constexpr int rows(Scalars scalars, int all) {
    return state_of(scalars).running != 0 ? all : 0;
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* dots, Team team) {
    Krylov k(scalars);
    State own = own_scalars<State>(scalars);
    own.taken = 0;
    if (k.running != 0) {
      fit(k, own, dots, tables_of<State>(scalars), team);
    }
    team.sync();
    if (team.leads()) {
      k.save();
      own_scalars<State>(scalars) = own;
    }
  }

private:
  struct Scratch {
    std::array<Scalar, (max_basis + 1) * (max_basis + 1)> gram;
    std::array<Scalar, max_basis> rhs;
    std::array<double, max_basis + 1> norm2;
    std::array<double, max_basis> inverse;
  };

  template <class Team>
  static constexpr void fit(Krylov& k, State& own, const Scalar* dots, Scalar* weights, Team team) {
    Scratch& s = team.template scratch<Scratch>();
    const int last = own.basis;
    const int size = last + 1;
    const auto gram = [&](int i, int j) -> Scalar& { return s.gram[i * size + j]; };
    const auto before = [&](int i) { return i == 0 ? last : i - 1; };
    const double shift = own.shift;
    const auto with_image = [&](int i, int l) { // the last place is r itself
      return l < last ? dots[i * size + l] + shift * dots[i * size + before(l)]
                      : dots[i * size + l];
    };
    team.for_each(size * size, [&](int at) {
      const int i = at / size;
      const int l = at % size;
      s.gram[at] =
          i < last ? with_image(i, l) + shift * with_image(before(i), l) : with_image(i, l);
    });
    team.for_each(size, [&](int i) { // the size that rounding errors go by
      s.norm2[i] =
          dots[i * (size + 1)].re + (i < last ? shift * dots[before(i) * (size + 1)].re : 0);
    });
    team.sync();
    if (s.norm2[last] <= k.target2) {
      k.left2 = s.norm2[last];
      k.running = 0;
      return;
    }
    const double epsilon = k.settings.epsilon;
    const double least = epsilon > 1e-10 ? 1e-10 : 1e-13; // above the vectors' noise, or the sums'
    while (own.taken < last && k.running != 0) {
      const int j = own.taken;
      const double pivot = gram(j, j).re;
      if (!(pivot > least * s.norm2[j])) {
        break;
      }
      const double inverse = 1 / pivot;
      const int rest = last - j;
      team.for_each(rest * rest, [&](int at) {
        const int i = j + 1 + at / rest;
        const int l = j + 1 + at % rest;
        gram(i, l) = multiply_add(-inverse * conj(gram(j, i)), gram(j, l), gram(i, l));
      });
      if (team.leads()) {
        s.inverse[j] = inverse;
        s.rhs[j] = gram(j, last);
      }
      team.sync();
      const double left = gram(last, last).re;
      k.step(left < 0 ? 0 : left, false);
      ++own.taken;
      team.sync();
    }
    k.require(own.taken > 0);
    back_substitute(
        team, own.taken,
        [&](int i, int j) { return i == j ? Scalar{s.inverse[j], 0} : gram(i, j); }, s.rhs.data(),
        weights);

    // Large weights cancel, but the rounding errors of their powers do not: r drifts from b - A x.
    team.sync();
    double drift2 = 0;
    team.for_each(own.taken, [&](int j) { drift2 += abs2(weights[j]) * s.norm2[j]; });
    own.drift2 += epsilon * epsilon * team.sum(drift2);
    if (!k.settings.fixed &&
        (k.left2 <= k.reach * k.reach * k.start2 || k.left2 <= 100 * own.drift2)) {
      k.running = 0;
    }
  }
};

/// x += sum weight[j] v[j] and r -= sum weight[j] A v[j].
template <class Real>
struct Update {
  Stretches stretches;
  ScalarSets sets;
  Pair<Real>* x;
  Pair<Real>* r;
  const Pair<Real>* powers; ///< from v[1] up

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Scalars scalars = sets[stretches.source_of(item, team)];
    const int count = own_scalars<State>(scalars).taken;
    if (count == 0) {
      return;
    }
    const Scalar* weights = tables_of<State>(scalars);
    const Complex<Real> shift{static_cast<Real>(own_scalars<State>(scalars).shift), 0};
    const std::int64_t pairs = stretches.stack().size();
    stretches.for_each(item, team, [&](std::int64_t at) {
      const Pair<Real> first = multiply_add(convert<Real>(weights[0]), r[at], {});
      const Pair<Real> rest =
          add_terms<long_batch<Real>, Team>(r[at], weights, -1, powers + at, pairs, count);
      const Pair<Real> step =
          add_terms<long_batch<Real>, Team>(first, weights + 1, 1, powers + at, pairs, count - 1);
      x[at] = multiply_add(Complex<Real>{1, 0}, step, x[at]);
      r[at] = multiply_add(-shift, step, rest);
    });
  }
};

inline Codelet update_codelet(const Arrays& x, const Buffer& r, const Buffer& powers,
                              const Buffer& state) {
  const std::vector<Access> accesses{{x.buffer, Mode::read_write},
                                     {r, Mode::read_write},
                                     {powers, Mode::read},
                                     {state, Mode::read}};
  return with_real(x.precision, [&]<class Real>(Real) {
    return team_codelet(
        "axpy", accesses, update_workload(x, 2 * powers.size()), [=](const Operands& at) {
          return Update<Real>{.stretches = update_stretches(x),
                              .sets = bound(ScalarBuffers{state, {}}, x.sources, at),
                              .x = at.get<Pair<Real>>(x.buffer),
                              .r = at.get<Pair<Real>>(r),
                              .powers = at.get<Pair<Real>>(powers)};
        });
  });
}

} // namespace halograph::detail::krylov::ca_gcr
