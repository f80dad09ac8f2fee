// Stale vectors cost each solve some iterations, and a pass on them costs a fixed amount. If the
// loss grows steadily, their sum is least when a pass is made as soon as the losses add up to its
// cost; whatever the loss does, that is within a factor of two of the best (Karlin, Manasse,
// Rudolph and Sleator, Algorithmica 3, 79, 1988).

#include "solvers/multigrid/upkeep.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::detail {
namespace {

// From the times in docs/performance.md.
constexpr double pass_iterations_by_vector = 1.5;
constexpr double further_source = 0.35; ///< of an iteration's cost, where sources are together

constexpr double worn_out = 1.5; ///< the slowdown that passes must stay below
constexpr double unrelated = 3;  ///< and one at which a pass is not worth trying

} // namespace

UpkeepLog::UpkeepLog(int vectors)
    : report_{.advice = Upkeep::update,
              .updates = 0,
              .slowdown = 1,
              .lost_iterations = 0,
              .pass_iterations = pass_iterations_by_vector * vectors,
              .seconds = {}} {}

void UpkeepLog::note_solve(const Diagonal& masses, int sources, const SolveReport& solve) {
  // A solve that has ended at the limit of the precision says nothing of the vectors.
  const bool has_ended =
      solve.status == SolveStatus::converged || solve.status == SolveStatus::iteration_limit;
  const bool has_stalled =
      (solve.status == SolveStatus::stagnated || solve.status == SolveStatus::breakdown) &&
      solve.true_residual > 1e-4;
  if (has_stalled && report_.updates > 0) {
    report_.advice = Upkeep::renew;
  }
  constexpr int few_iterations = 5; // whose rounding would swamp the pace
  if (!has_ended || solve.iterations < few_iterations || solve.true_residual == 0) {
    return;
  }
  const double digits = std::max(std::log10(solve.history.at(0) / solve.true_residual), 0.1);
  const double pace = solve.iterations / digits;
  const Diagonal key{masses.mass, std::abs(masses.twist)};
  if (std::ranges::count(paces_, key, &Paces::masses) == 0) {
    constexpr std::size_t most = 64;
    paces_.push_front({key, pace, {}});
    paces_.resize(std::min(paces_.size(), most));
  }
  Paces& first = *std::ranges::find(paces_, key, &Paces::masses);
  const double when_improved = first.when_improved.value_or(pace);
  first.when_improved = when_improved;
  report_.slowdown = pace / first.when_new;
  if (report_.updates == 0) { // so any difference is the source's
    return;
  }
  const double lost = (pace - when_improved) * digits * (1 + further_source * (sources - 1));
  report_.lost_iterations = std::max(report_.lost_iterations + lost, 0.0);
  const bool is_due = report_.lost_iterations >= report_.pass_iterations;
  if (report_.slowdown > unrelated || (is_due && when_improved > worn_out * first.when_new)) {
    report_.advice = Upkeep::renew;
  } else if (is_due) {
    report_.advice = std::max(report_.advice, Upkeep::improve);
  }
}

void UpkeepLog::note(Upkeep done, bool had_new_links, double seconds) {
  report_.seconds.at(static_cast<std::size_t>(done)) = seconds;
  if (done == Upkeep::update) {
    report_.updates += had_new_links ? 1 : 0;
    return;
  }
  report_.advice = Upkeep::update;
  report_.updates = 0;
  report_.lost_iterations = 0;
  for (Paces& each : paces_) {
    each.when_improved.reset();
  }
  if (done == Upkeep::renew) {
    report_.slowdown = 1;
    paces_.clear();
  }
}

} // namespace halograph::detail
