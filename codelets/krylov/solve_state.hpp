#pragma once

// What all Krylov methods share: the state of a solve and the decisions made on it, on the device.
//
// A solve is a series of *runs*, as in defect correction. Each takes the true residual, and has a
// method reduce it with the inner operator, as far as the tolerance asks or that operator can be
// trusted. Its result corrects x, and the outer operator gives the next true residual.
//
// A source has a `KrylovState`, and after it in memory the method's own scalars, the method's
// tables, and the history: the relative residual after each number of steps.
//
// The host may ask for a stop, which the device sees when it next tells the host of its progress.
// From then on this rank's sums count as NaN. That ends the solve as any NaN would: on all ranks at
// the same step, with no message of its own, and with no vector spoilt.

#include "codelets/reduce/reduce.hpp"

#include <cmath>

namespace halograph::detail {

enum class Outcome : std::int32_t {
  converged,
  completed,
  iteration_limit,
  stagnated,
  breakdown,
  not_finite,
  singular, ///< which only the host finds
  underflow,
  running
};

/// What the host sets.
struct KrylovSettings {
  double tolerance;
  double epsilon;                    ///< of the inner vectors
  const volatile std::int32_t* stop; ///< the host's request, in its memory; or null
  int max_iterations;
  int patience;     ///< the steps that a run may go without a new lowest residual
  int method_bytes; ///< of the method's scalars and tables
  int history;      ///< residuals that there is room for
  bool fixed;       ///< one run of `max_iterations` steps
  bool guess;
  bool converts;    ///< a run has another precision, and so takes its residual scaled to norm 1
  bool long_steps;  ///< so the host hears of each, and a crawl is not waited for
  bool local;       ///< the rules of local_residuals.hpp have the last word
  bool shares_sums; ///< with other ranks, which `SpoilSums` then tells of a stop
};

/// What the host reads. The history follows it in memory, once the solve has ended.
struct SolveSummary {
  double residual;
  int iterations;
  Outcome outcome;
};

/// What the caller's vectors are multiplied by.
struct SolveScales {
  double scale;       ///< a power of two that brings |b| near 1, so that no square overflows
  double guess_scale; ///< the same, or 0 if b is
};

struct KrylovState {
  KrylovSettings settings;
  SolveScales scales;
  Scalar shrink; ///< of the true residual for a run, and 0 once the solve is over
  Scalar grow;   ///< of the run's result, likewise

  double b2;
  double residual; ///< the last true one, relative
  double latest;   ///< true or estimated
  double lowest;   ///< of the true ones
  double reach;    ///< the reduction that a run is trusted with
  int iterations;
  int fruitless; ///< runs in a row that found no lower true residual
  Outcome outcome;
  std::int32_t solving; ///< the outer loop's condition

  // Squared residuals of this run, in the method's own norm.
  double start2;
  double left2;
  double lowest2;
  double target2;
  int idle;             ///< steps since `lowest2` fell
  std::int32_t running; ///< the inner loop's condition
  bool has_run;
  bool broke;
  bool stopping; ///< the host's request has been seen

  // For the local rules.
  bool refined;         ///< some run of this solve has had a masked residual
  bool judged;          ///< they have ended it
  std::int32_t pending; ///< it would end, but for them
  double aim;           ///< the reduction that a masked run is for, and else negative
};

constexpr const KrylovState& state_of(Scalars scalars) {
  return *static_cast<const KrylovState*>(scalars.state);
}

/// What lies `offset` bytes after the `KrylovState`.
template <class T>
constexpr T* after_state(Scalars scalars, std::size_t offset) {
  return static_cast<T*>(
      static_cast<void*>(static_cast<std::byte*>(scalars.state) + sizeof(KrylovState) + offset));
}

template <class Own>
constexpr Own& own_scalars(Scalars scalars) {
  static_assert(sizeof(Own) % sizeof(Scalar) == 0);
  return *after_state<Own>(scalars, 0);
}

template <class Own>
constexpr Scalar* tables_of(Scalars scalars) {
  return after_state<Scalar>(scalars, sizeof(Own));
}

constexpr double* history_of(Scalars scalars) {
  return after_state<double>(scalars,
                             static_cast<std::size_t>(state_of(scalars).settings.method_bytes));
}

/// A copy of the state to work on. On a GPU it comes and goes in one trip to memory each, and
/// every member of a team may work on its own.
class Krylov : public KrylovState {
public:
  constexpr explicit Krylov(Scalars scalars)
      : KrylovState(state_of(scalars)), scalars_(scalars), history_(history_of(scalars)) {}

  constexpr void save() const {
    const KrylovState& state = *this;
    auto& saved = *static_cast<KrylovState*>(scalars_.state);
    saved = state;
    if (has_published_ && settings.stop != nullptr) { // here, so that a team cannot disagree
      saved.stopping = *settings.stop != 0;
    }
  }

  /// For a team whose members have all made the same changes. If the solve is over, the host gets
  /// the history.
  template <class Team>
  constexpr void save(Team team) const {
    team.sync();
    if (team.leads()) {
      save();
    }
    if (solving == 0) {
      auto* to =
          static_cast<double*>(static_cast<void*>(static_cast<SolveSummary*>(scalars_.outbox) + 1));
      team.for_each(std::min(iterations, settings.history - 1) + 1,
                    [&](int i) { to[i] = history_[i]; });
    }
  }

  /// Takes |b|^2, after scaling.
  constexpr void begin_solve(double norm2) {
    b2 = norm2;
    lowest = std::numeric_limits<double>::infinity();
    const double in_f32 = has_dear_runs() ? 1e-5 : 1e-3;
    reach = settings.epsilon > 1e-10 ? in_f32 : 1e-13;
    iterations = 0;
    fruitless = 0;
    outcome = Outcome::running;
    has_run = broke = refined = judged = false;
    pending = 0;
    aim = -1;
  }

  /// Takes the squared true residual, and decides whether another run is to come.
  constexpr void assess(double r2) {
    if (outcome != Outcome::running) { // in a domain that has ended before the others
      return;
    }
    const double earlier = residual;
    residual = r2 == 0 ? 0 : std::sqrt(r2 / b2);
    residual = stops_alone() ? std::numeric_limits<double>::quiet_NaN() : residual;
    if (has_run && aim < 0) {
      learn_reach(std::sqrt(left2 / start2), residual / earlier);
    }
    aim = -1;
    const bool gained = residual < (1 - gain_needed()) * lowest;
    fruitless = gained ? 0 : fruitless + 1;
    lowest = gained ? residual : lowest;
    outcome = verdict();
    solving = outcome == Outcome::running ? 1 : 0;
    grow = {solving != 0 ? 1.0 : 0.0, 0};
    grow.re *= solving != 0 && settings.converts ? std::sqrt(r2) : 1;
    shrink = {solving != 0 ? 1 / grow.re : 0, 0};
    note(residual);
  }

  /// Takes by how much the square of what the caller's x has lost exceeds that of rounding error.
  /// If the solve is over, the host is told.
  constexpr void deliver(double lost2) {
    if (settings.fixed && has_run) {
      solving = 0;
    }
    if (solving != 0) {
      return;
    }
    if (lost2 > 0 || lost2 != lost2) { // NOLINT(misc-redundant-expression)
      outcome = is_finite(lost2) ? Outcome::underflow : Outcome::not_finite;
      latest = std::numeric_limits<double>::infinity();
    } else if (outcome == Outcome::running) {
      outcome = broke ? Outcome::breakdown : Outcome::completed;
    } else if (settings.local && !judged && outcome != Outcome::not_finite) {
      pending = 1;
      return;
    }
    publish();
  }

  /// Ends a solve that is pending.
  constexpr void conclude(Outcome how) {
    outcome = how;
    pending = 0;
    judged = true;
    publish();
  }

  /// Or gives it another run, to reduce by `reduction` a part of its residual, which had this norm
  /// and now has 1.
  constexpr void refine(double norm, double reduction) {
    outcome = Outcome::running;
    pending = 0;
    solving = 1;
    refined = true;
    shrink = {1, 0};
    grow = {norm, 0};
    aim = reduction;
    lowest = std::numeric_limits<double>::infinity();
  }

  /// Takes the square of the residual that the method starts from.
  constexpr void begin_run(double r2) {
    // The last run may have met its target in the method's norm and still fallen short.
    const double margin = (has_run && left2 <= target2) || has_dear_runs() ? 0.8 : 1;
    const double wanted = aim < 0 ? margin * settings.tolerance / residual : aim;
    const double noise = 4 * settings.epsilon;
    const double target = wanted > noise ? wanted : noise;
    target2 = target * target * r2;
    start2 = left2 = lowest2 = r2;
    has_run = true;
    idle = 0;
    running = solving != 0 && r2 > 0 && is_finite(r2) ? 1 : 0;
    broke = solving != 0 ? running == 0 : broke;
  }

  /// Counts a step that has left the squared residual `r2`. At a restart, a new run would lose
  /// nothing.
  constexpr void step(double r2, bool at_restart = true) {
    ++iterations;
    left2 = r2;
    const double gain = settings.long_steps ? brisk_gain : least_gain;
    const bool gained = r2 < (1 - gain) * (1 - gain) * lowest2;
    lowest2 = gained ? r2 : lowest2;
    idle = gained ? 0 : idle + 1;
    // Sources wait for each other at the end of a run, so dear ones do not also wait for a restart.
    const double reach2 = reach * reach * start2;
    const bool may_end = has_dear_runs() ? 100 * target2 < reach2 : at_restart;
    const bool spent = idle >= settings.patience || (may_end && r2 <= reach2);
    if (r2 <= target2 || iterations >= settings.max_iterations || (spent && !settings.fixed)) {
      running = 0;
    }
    require(is_finite(r2) && !stops_alone());
    note(aim < 0 ? residual * std::sqrt(r2 / start2) : residual);
    if (settings.long_steps || iterations % report_every == 0) {
      publish();
      has_published_ = true;
    }
  }

  /// Ends the run in a breakdown unless `condition` holds.
  constexpr void require(bool condition) {
    if (!condition) {
      broke = true;
      running = 0;
    }
  }

private:
  static constexpr double least_gain = 1e-6;
  static constexpr double brisk_gain = 0.2;
  static constexpr int max_fruitless = 3;
  static constexpr int report_every = 16; ///< a kernel that writes to the host ends later

  /// Whether a run is of a few long steps, and a correction costs about as much as one of those.
  [[nodiscard]] constexpr bool has_dear_runs() const {
    return settings.long_steps && settings.converts;
  }

  [[nodiscard]] constexpr bool stops_alone() const { return stopping && !settings.shares_sums; }

  constexpr void note(double relative) {
    latest = is_finite(relative) ? relative : std::numeric_limits<double>::infinity();
    if (iterations < settings.history) {
      history_[iterations] = latest;
    }
  }

  constexpr void publish() const {
    *static_cast<SolveSummary*>(scalars_.outbox) = {latest, iterations, outcome};
  }

  /// What makes a run fruitful. Long steps that have lost patience must gain, over the runs that
  /// may be fruitless, enough to meet the tolerance in the steps that are left.
  [[nodiscard]] constexpr double gain_needed() const {
    if (!settings.long_steps || !has_run || idle < settings.patience) {
      return least_gain;
    }
    const double share =
        max_fruitless * settings.patience / (settings.max_iterations - iterations + 1.0);
    const double needed = 1 - std::pow(settings.tolerance / residual, share);
    return std::clamp(needed, double{least_gain}, double{brisk_gain});
  }

  /// A run is worth continuing only as far as the true residual follows the method's.
  constexpr void learn_reach(double claimed, double achieved) {
    if (achieved > 3 * claimed) {
      reach = achieved < 0.25 ? achieved : 0.25;
    } else if (claimed / 30 < reach) {
      reach = claimed / 30 > 100 * settings.epsilon ? claimed / 30 : 100 * settings.epsilon;
    }
  }

  [[nodiscard]] constexpr Outcome verdict() const {
    if (!is_finite(residual)) {
      return Outcome::not_finite;
    }
    if (residual <= settings.tolerance) {
      return Outcome::converged;
    }
    if (settings.fixed) {
      return Outcome::running;
    }
    if (iterations >= settings.max_iterations) {
      return Outcome::iteration_limit;
    }
    if (broke && fruitless > 0) {
      return Outcome::breakdown;
    }
    return fruitless >= max_fruitless ? Outcome::stagnated : Outcome::running;
  }

  Scalars scalars_;
  double* history_;
  bool has_published_ = false;
};

/// Makes NaN of a source's sums before they go to the other ranks, if this one is stopping. An item
/// is a source.
struct SpoilSums {
  ScalarSets states;
  Scalar* sums;
  int sums_each;

  template <class Team>
  constexpr void operator()(int source, Team team) const {
    if (state_of(states[source]).stopping) {
      team.for_each(sums_each, [&](int i) {
        sums[source * sums_each + i].re = std::numeric_limits<double>::quiet_NaN();
      });
    }
  }
};

/// Whether a flag is set in any of the states of several domains or sources.
struct AnyFlag {
  int count;
  std::size_t stride;
  const std::byte* first;
  std::int32_t* any;

  template <class Team>
  constexpr void operator()(int /*item*/, Team team) const {
    double set = 0;
    team.for_each(count, [&](int i) {
      const void* flag = first + static_cast<std::size_t>(i) * stride;
      set += *static_cast<const std::int32_t*>(flag);
    });
    set = team.sum(set);
    if (team.leads()) {
      *any = set != 0 ? 1 : 0;
    }
  }
};

} // namespace halograph::detail
