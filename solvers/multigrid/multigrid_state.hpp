#pragma once

#include "solvers/multigrid/coarsening_plan.hpp"
#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// What a `Multigrid` refers to: the levels below any operator that can be coarsened.
class MultigridState {
public:
  /// Runs the set-up. `single` is `m` for f32 vectors.
  MultigridState(std::shared_ptr<const Coarsenable> m, std::shared_ptr<const Coarsenable> single,
                 const MultigridPlan& plan, const MultigridOptions& options);

  // As `Multigrid`'s.

  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const { return coarse_levels_; }
  void update();
  [[nodiscard]] Solver solver(SolverOptions options) const;
  [[nodiscard]] MultigridReport report() const;

private:
  /// The low modes that a level's deflation is made from.
  struct SlowModes {
    int count;
    int most;
  };

  /// The level that coarse level `index` is made from.
  [[nodiscard]] const Level& above(std::size_t index) const {
    return index == 0 ? fine_ : below_[index - 1].level;
  }

  /// Counts the changes after which a shift no longer makes the levels Galerkin products.
  [[nodiscard]] std::int64_t deep_changes() const;

  void coarsen_again();
  void shift_diagonals();

  /// Gives the last level its inverse or its low modes, if `wanted` or its steps call for that.
  void choose_coarsest(Coarsest wanted);

  /// Gives `above(index)` as many low modes as were asked for, or as its cycle needs. If that
  /// fails, the levels below get theirs first.
  void deflate_slow_modes(std::size_t index, bool has_new_links);

  std::shared_ptr<const Coarsenable> m_;
  Level fine_;
  std::vector<LevelBelow> below_;
  std::vector<CoarseLevel> coarse_levels_;
  Coarsest coarsest_ = Coarsest::automatic; ///< `automatic` while GCR does well enough
  std::vector<SlowModes> modes_;            ///< of each level that has a cycle
  // At the last Galerkin product.
  std::int64_t deep_changes_ = 0;
  Diagonal diagonal_;
};

} // namespace halograph::detail
