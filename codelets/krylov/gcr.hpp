#pragma once

// The scalars and kernels of GCR. solvers/krylov/gcr.cpp has the recurrence.

#include "codelets/krylov/basis.hpp"

namespace halograph::detail::krylov::gcr {

constexpr int max_basis = 256;

struct State {
  int basis;
  int cycle = 0;  ///< steps since the last restart
  int column = 0; ///< of the basis, for the pending update to write; or -1
  int flush = 0;  ///< vectors of the basis that the pending update adds to x
  Scalar alpha = {};
  Scalar normaliser = {}; ///< of the new q

  constexpr void begin(double /*r2*/) { cycle = 0; }
};

// The tables are alpha, the weights of the z in x, and the columns of U.

constexpr int table_size(int basis) {
  return basis * (basis + 2);
}

constexpr int weights_at(int basis) {
  return basis;
}

constexpr int column_at(int basis, int column) {
  return basis * (2 + column);
}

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

/// The epilogue of the dots of (r, w, q[0], ..., q[k - 1]) with (r, w).
struct Orthogonalise {
  static constexpr int state_bytes = sizeof(KrylovState) + sizeof(State);

  static constexpr int rows(Scalars scalars, int /*all*/) {
    const int cycle = own_scalars<State>(scalars).cycle;
    return state_of(scalars).running != 0 ? cycle + 2 : 0;
  }

  template <class Team>
  static constexpr void epilogue(Scalars scalars, const Scalar* dots, Team team) {
    Krylov k(scalars);
    State own = own_scalars<State>(scalars);
    Scalar* tables = tables_of<State>(scalars);
    own.column = -1;
    own.flush = 0;
    if (k.running != 0) {
      const bool stepped = orthogonalise(k, own, dots, tables, team);
      if (!stepped || k.running == 0 || own.cycle == own.basis) {
        own.flush = own.cycle;
        own.cycle = 0;
      }
    }
    team.sync();
    if (team.leads()) {
      k.save();
      own_scalars<State>(scalars) = own;
    }
    if (own.flush > 0) {
      find_weights(own.flush, own.basis, tables, team);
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
  static constexpr bool orthogonalise(Krylov& k, State& own, const Scalar* dots, Scalar* tables,
                                      Team team) {
    Scalar* column = tables + column_at(own.basis, own.cycle);
    const double r2 = dots[0].re;
    const double w2 = dots[3].re;
    Scalar along = dots[2]; // <q, r>, before q is normalised
    Scalar known{};
    double inside = 0;
    team.for_each(own.cycle, [&](int j) {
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
      k.require(own.cycle > 0);
      return false;
    }
    const double normaliser = 1 / std::sqrt(q2);
    own.alpha = normaliser * along;
    own.normaliser = {normaliser, 0};
    if (team.leads()) {
      tables[own.cycle] = own.alpha;
      column[own.cycle] = own.normaliser;
    }
    own.column = own.cycle++;
    const double left = r2 - abs2(own.alpha);
    k.step(left < 0 ? 0 : left, own.cycle == own.basis);
    return true;
  }
};

/// Takes r -= alpha q, and stores the step's q and z, or at the end of a cycle brings x up to date.
template <class Real, int Batch = long_batch<Real>>
struct Update {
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
    const State& state = own_scalars<State>(scalars);
    const int basis = state.basis;
    const int k = state.column;
    const int flush = state.flush;
    const auto alpha = convert<Real>(state.alpha);
    const auto normaliser = convert<Real>(state.normaliser);
    const Scalar* tables = tables_of<State>(scalars);
    const std::int64_t pairs = stretches.stack().size();
    stretches.for_each(item, team, [&](std::int64_t at) {
      Pair<Real> direction{};
      if (k >= 0) {
        direction = z[at];
        const Pair<Real> residual = r[at];
        const Pair<Real> q = multiply_add(
            normaliser,
            add_terms<Batch, Team>(w[at], tables + column_at(basis, k), -1, qs + at, pairs, k), {});
        r[at] = multiply_add(-alpha, q, residual);
        if (flush == 0) {
          qs[k * pairs + at] = q;
          zs[k * pairs + at] = direction;
        }
      }
      if (flush > 0) {
        const Scalar* weights = tables + weights_at(basis);
        const Pair<Real> sum =
            add_terms<Batch, Team>(x[at], weights, 1, zs + at, pairs, k >= 0 ? k : flush);
        x[at] = k >= 0 ? multiply_add(convert<Real>(weights[k]), direction, sum) : sum;
      }
    });
  }
};

/// One domain's vectors. `z` may be `r`.
struct Vectors {
  Arrays x;
  Buffer r;
  Buffer z;
  Buffer w;
  Buffer qs;
  Buffer zs;
};

inline Codelet update_codelet(const Vectors& vectors, const Buffer& state) {
  const std::vector<Access> accesses{{vectors.x.buffer, Mode::read_write},
                                     {vectors.r, Mode::read_write},
                                     {vectors.qs, Mode::read_write},
                                     {vectors.zs, Mode::read_write},
                                     {vectors.z, Mode::read},
                                     {vectors.w, Mode::read},
                                     {state, Mode::read}};
  const Workload work = update_workload(vectors.x, vectors.qs.size() / 2 + 4 * vectors.r.size());
  const auto make = [&]<class Real, int Batch>() {
    return team_codelet("axpy", accesses, work, [=](const Operands& at) {
      const auto get = [&](const Buffer& buffer) { return at.get<Pair<Real>>(buffer); };
      return Update<Real, Batch>{.stretches = update_stretches(vectors.x),
                                 .sets = bound(ScalarBuffers{state, {}}, vectors.x.sources, at),
                                 .x = get(vectors.x.buffer),
                                 .r = get(vectors.r),
                                 .qs = get(vectors.qs),
                                 .zs = get(vectors.zs),
                                 .z = get(vectors.z),
                                 .w = get(vectors.w)};
    });
  };
  return with_real(vectors.x.precision, [&]<class Real>(Real) {
    return vectors.qs.size() <= short_batch * vectors.r.size()
               ? make.template operator()<Real, short_batch>()
               : make.template operator()<Real, long_batch<Real>>();
  });
}

} // namespace halograph::detail::krylov::gcr
