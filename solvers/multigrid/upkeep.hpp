#pragma once

#include "codelets/dslash/coarse_dslash.hpp"

#include <halograph/solvers/multigrid.hpp>

#include <deque>

namespace halograph::detail {

/// Learns from solves how a set-up has aged. No clock enters its advice, so all ranks agree on it,
/// and a run repeats it.
class UpkeepLog {
public:
  /// For so many near-null vectors on the first coarse level.
  explicit UpkeepLog(int vectors);

  void note_solve(const Diagonal& masses, int sources, const SolveReport& solve);
  void note(Upkeep done, bool had_new_links, double seconds);

  [[nodiscard]] const UpkeepReport& report() const { return report_; }

private:
  /// The first paces at one pair of masses.
  struct Paces {
    Diagonal masses;
    double when_new;
    std::optional<double> when_improved;
  };

  std::deque<Paces> paces_;
  UpkeepReport report_;
};

} // namespace halograph::detail
