#pragma once

// GCR and CA-GCR, each as the epilogue of one block of dots and an update that it prepares.

#include "codelets/krylov/solve_state.hpp"
#include "codelets/launch/arrays.hpp"

namespace halograph::detail {

/// Copies to scratch memory, with enough loads in flight that a GPU waits for memory only once.
template <class Team>
constexpr void stage(Team team, Scalar* to, const Scalar* from, int count) {
  constexpr int batch = 8;
  const int stride = divide_up(count, batch);
  team.for_each(stride, [&](int first) {
    std::array<Scalar, batch> values{};
    for (int b = 0; b < batch; ++b) {
      values[b] = from[std::min(first + b * stride, count - 1)];
    }
    for (int b = 0; b < batch; ++b) {
      if (first + b * stride < count) {
        to[first + b * stride] = values[b];
      }
    }
  });
}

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

/// One step of flexible GCR, from the dots of (r, w, q[0], ..., q[k - 1]) with (r, w), where w = A
/// z.
///
/// The q are orthonormal, so |w - sum beta[j] q[j]| follows by Pythagoras, and one reduction does
/// for the step. A z[0..k] = q[0..k] U with U upper triangular, so x can wait for the end of the
/// cycle and then take z U^-1 alpha.
struct GcrAlgebra {
  static constexpr int state_bytes = sizeof(KrylovState);
  static constexpr int max_basis = 256;

  /// The tables are alpha, the weights of the z in x, and the columns of U.
  static constexpr int table_size(int basis) { return basis * (basis + 2); }
  static constexpr int weights_at(int basis) { return basis; }
  static constexpr int column_at(int basis, int column) { return basis * (2 + column); }

  static constexpr int rows(Scalars scalars, int /*all*/) {
    const KrylovState& state = state_of(scalars);
    return state.running != 0 ? state.cycle + 2 : 0;
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* dots, Team team) {
    Krylov k(scalars);
    Scalar* tables = tables_of(scalars);
    const int basis = k.settings.basis;
    k.column = -1;
    k.flush = 0;
    if (k.running != 0) {
      const bool stepped = orthogonalise(k, dots, tables, team);
      if (!stepped || k.running == 0 || k.cycle == basis) {
        k.flush = k.cycle;
        k.cycle = 0;
      }
    }
    team.sync();
    if (team.leads()) {
      k.save();
    }
    if (k.flush > 0) {
      find_weights(k.flush, basis, tables, team);
    }
  }

private:
  struct Scratch {
    static constexpr int room = 1024;
    std::array<Scalar, room> upper; ///< as much of U as fits
    std::array<Scalar, max_basis> rhs;
  };

  template <class Team>
  static constexpr void find_weights(int count, int basis, Scalar* tables, Team team) {
    Scratch& s = team.template scratch<Scratch>();
    const Scalar* upper = tables + column_at(basis, 0);
    stage(team, s.upper.data(), upper, std::min(count * basis, int{Scratch::room}));
    team.for_each(count, [&](int j) { s.rhs[j] = tables[j]; });
    const auto entry = [&](int i, int j) {
      const int at = j * basis + i;
      return at < Scratch::room ? Scalar(s.upper[at]) : Scalar(upper[at]);
    };
    back_substitute(team, count, entry, s.rhs.data(), tables + weights_at(basis));
  }

  /// False if w gives no new direction.
  template <class Team>
  static constexpr bool orthogonalise(Krylov& k, const Scalar* dots, Scalar* tables, Team team) {
    Scalar* column = tables + column_at(k.settings.basis, k.cycle);
    const double r2 = dots[0].re;
    const double w2 = dots[3].re;
    Scalar along = dots[2]; // <q, r>, before q is normalised
    Scalar known{};
    double inside = 0;
    team.for_each(k.cycle, [&](int j) {
      const Scalar beta = dots[2 * j + 5];
      known = add_dot(beta, dots[2 * j + 4], known);
      inside += abs2(beta);
      column[j] = beta;
    });
    along = along - Scalar{team.sum(known.re), team.sum(known.im)};
    const double q2 = w2 - team.sum(inside);
    if (r2 <= k.target2) { // the last step did better than its estimate could resolve
      k.left2 = r2;
      k.running = 0;
      return false;
    }
    if (!(q2 > 64 * k.settings.epsilon * w2)) {
      k.require(k.cycle > 0);
      return false;
    }
    const double normaliser = 1 / std::sqrt(q2);
    k.weights.alpha = normaliser * along;
    k.weights.beta = {normaliser, 0};
    if (team.leads()) {
      tables[k.cycle] = k.weights.alpha;
      column[k.cycle] = k.weights.beta;
    }
    k.column = k.cycle++;
    const double left = r2 - abs2(k.weights.alpha);
    k.step(left < 0 ? 0 : left, k.cycle == k.settings.basis);
    return true;
  }
};

/// sum + the first `count` arrays of `block` times `weights`, at one place.
template <class Real>
constexpr Pair<Real> add_terms(Pair<Real> sum, const Scalar* weights, int sign,
                               const Pair<Real>* block, std::int64_t pairs, int count) {
  constexpr int batch = 64 / sizeof(Real); // loads in flight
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

/// Stores the step's q and z, takes r -= alpha q, and at the end of a cycle brings x up to date.
template <class Real>
struct GcrUpdate {
  Stretches stretches;
  ScalarSets sets;
  Pair<Real>* x;
  Pair<Real>* r;
  Pair<Real>* qs;
  Pair<Real>* zs;
  const Pair<Real>* z; ///< may be r
  const Pair<Real>* w;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Scalars scalars = sets[stretches.source_of(item, team)];
    const KrylovState& state = state_of(scalars);
    const int basis = state.settings.basis;
    const int k = state.column;
    const int flush = state.flush;
    const auto alpha = convert<Real>(state.weights.alpha);
    const auto normaliser = convert<Real>(state.weights.beta);
    const Scalar* tables = tables_of(scalars);
    const std::int64_t pairs = stretches.stack().size();
    stretches.for_each(item, team, [&](std::int64_t at) {
      if (k >= 0) {
        const Pair<Real> direction = z[at];
        const Pair<Real> residual = r[at];
        const Pair<Real> q = multiply_add(
            normaliser,
            add_terms(w[at], tables + GcrAlgebra::column_at(basis, k), -1, qs + at, pairs, k), {});
        qs[k * pairs + at] = q;
        zs[k * pairs + at] = direction;
        r[at] = multiply_add(-alpha, q, residual);
      }
      if (flush > 0) {
        x[at] = add_terms(x[at], tables + GcrAlgebra::weights_at(basis), 1, zs + at, pairs, flush);
      }
    });
  }
};

/// One cycle of CA-GCR, from the Gram matrix of (v[1], ..., v[basis], r), with v[j] = (A - shift)^j
/// r. Powers around the centre of the spectrum stay independent far longer than those of A.
///
/// Elimination takes in the A v[j] = v[j + 1] + shift v[j] one by one, and leaves the least squared
/// residual so far in the last corner. It ends at convergence, or at a power that rounding has made
/// dependent on the rest.
struct CaGcrAlgebra {
  static constexpr int state_bytes = sizeof(KrylovState);
  static constexpr int max_basis = 32;

  /// The weights of the powers.
  static constexpr int table_size(int basis) { return basis; }

  static constexpr int rows(Scalars scalars, int all) {
    return state_of(scalars).running != 0 ? all : 0;
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* dots, Team team) {
    Krylov k(scalars);
    k.flush = 0;
    if (k.running != 0) {
      fit(k, dots, tables_of(scalars), team);
    }
    team.sync();
    if (team.leads()) {
      k.save();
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
  static constexpr void fit(Krylov& k, const Scalar* dots, Scalar* weights, Team team) {
    Scratch& s = team.template scratch<Scratch>();
    const int last = k.settings.basis;
    const int size = last + 1;
    const auto gram = [&](int i, int j) -> Scalar& { return s.gram[i * size + j]; };
    const auto before = [&](int i) { return i == 0 ? last : i - 1; };
    const double shift = k.settings.shift;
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
    while (k.flush < last && k.running != 0) {
      const int j = k.flush;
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
      ++k.flush;
      team.sync();
    }
    k.require(k.flush > 0);
    back_substitute(
        team, k.flush, [&](int i, int j) { return i == j ? Scalar{s.inverse[j], 0} : gram(i, j); },
        s.rhs.data(), weights);

    // Large weights cancel, but the rounding errors of their powers do not: r drifts from b - A x.
    team.sync();
    double drift2 = 0;
    team.for_each(k.flush, [&](int j) { drift2 += abs2(weights[j]) * s.norm2[j]; });
    k.rho.re = (k.cycle > 0 ? k.rho.re : 0) + epsilon * epsilon * team.sum(drift2);
    k.cycle = 1;
    if (!k.settings.fixed &&
        (k.left2 <= k.reach * k.reach * k.start2 || k.left2 <= 100 * k.rho.re)) {
      k.running = 0;
    }
  }
};

/// x += sum weight[j] v[j] and r -= sum weight[j] A v[j].
template <class Real>
struct CaGcrUpdate {
  Stretches stretches;
  ScalarSets sets;
  Pair<Real>* x;
  Pair<Real>* r;
  const Pair<Real>* powers; ///< from v[1] up

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Scalars scalars = sets[stretches.source_of(item, team)];
    const int count = state_of(scalars).flush;
    if (count == 0) {
      return;
    }
    const Scalar* weights = tables_of(scalars);
    const Complex<Real> shift{static_cast<Real>(state_of(scalars).settings.shift), 0};
    const std::int64_t pairs = stretches.stack().size();
    stretches.for_each(item, team, [&](std::int64_t at) {
      const Pair<Real> first = multiply_add(convert<Real>(weights[0]), r[at], {});
      const Pair<Real> rest = add_terms(r[at], weights, -1, powers + at, pairs, count);
      const Pair<Real> step = add_terms(first, weights + 1, 1, powers + at, pairs, count - 1);
      x[at] = multiply_add(Complex<Real>{1, 0}, step, x[at]);
      r[at] = multiply_add(-shift, step, rest);
    });
  }
};

/// One domain's vectors. `z` may be `r`.
struct GcrVectors {
  Arrays x;
  Buffer r;
  Buffer z;
  Buffer w;
  Buffer qs;
  Buffer zs;
};

Codelet gcr_update_codelet(const GcrVectors& vectors, const Buffer& state);
Codelet ca_gcr_update_codelet(const Arrays& x, const Buffer& r, const Buffer& powers,
                              const Buffer& state);

} // namespace halograph::detail
