#pragma once

// What a smoother with no reductions learns from those of the solver around it.

#include "codelets/krylov/solve_state.hpp"

namespace halograph::detail::krylov {

/// Which of two smoothers runs. The flags are the conditions of loops that run once.
struct SmootherChoice {
  std::int32_t quick;
  std::int32_t careful;
  std::int32_t is_careful;
  std::int32_t steps; ///< since the last change
};

/// What 16 bits hold a residual's norm as. No number can then overflow unless the smoother's
/// vectors are 256 times as large, and the typical one of 10^10 is still 40 times the least normal
/// number.
constexpr float norm_in_halves = 256;

/// Gives each source its scale. Whenever a residual has all but stood for some steps, it changes to
/// the other smoother: back as well, since the careful one is slower if the first is not at fault.
struct WatchSolve {
  static constexpr int patience = 4;

  ScalarSets states;
  int sources;
  SmootherChoice* choice;
  float* scales;

  template <class Team>
  constexpr void operator()(int /*item*/, Team team) const {
    double stalled = 0;
    double begun = 0;
    team.for_each(sources, [&](int source) {
      const KrylovState& state = state_of(states[source]);
      const bool runs = state.running != 0;
      scales[source] = runs ? static_cast<float>(norm_in_halves / std::sqrt(state.left2)) : 0;
      stalled += runs && state.idle >= patience ? 1 : 0;
      begun += state.iterations;
    });
    stalled = team.sum(stalled);
    begun = team.sum(begun);
    if (team.leads()) {
      SmootherChoice now = begun != 0 ? *choice : SmootherChoice{};
      if (stalled != 0 && now.steps >= patience) {
        now.is_careful = 1 - now.is_careful;
        now.steps = 0;
      }
      *choice = {1 - now.is_careful, now.is_careful, now.is_careful, now.steps + 1};
    }
  }
};

struct ClearFlag {
  std::int32_t* flag;

  template <class Team>
  constexpr void operator()(int /*item*/, Team /*team*/) const {
    *flag = 0;
  }
};

} // namespace halograph::detail::krylov
