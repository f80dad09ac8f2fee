#pragma once

#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// What a `Multigrid` refers to: the levels below any operator that can be coarsened.
class MultigridState {
public:
  /// Runs the set-up. `single` is `m` for f32 vectors, and `plan` comes from `plan_coarsenings`.
  MultigridState(std::shared_ptr<const Coarsenable> m, std::shared_ptr<const Coarsenable> single,
                 const std::vector<Coarsening>& plan, const MultigridOptions& options);

  // As `Multigrid`'s.

  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const { return coarse_levels_; }
  void update();
  [[nodiscard]] Solver solver(SolverOptions options) const;
  [[nodiscard]] std::vector<double> coarse_seconds() const;

private:
  /// The level that coarse level `index` is made from.
  [[nodiscard]] const Level& above(std::size_t index) const {
    return index == 0 ? fine_ : below_[index - 1].level;
  }

  /// Adapts the next level as if it were the last: each pass improves the vectors with the
  /// two-level cycle that they make. It takes those of the level before, and gives its own.
  Vector add_level(const std::vector<Coarsening>& plan, const MultigridOptions& options,
                   const std::optional<Vector>& inherited);

  std::shared_ptr<const Coarsenable> m_;
  Level fine_;
  std::vector<LevelBelow> below_;
  std::vector<CoarseLevel> coarse_levels_;
};

} // namespace halograph::detail
