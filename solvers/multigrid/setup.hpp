#pragma once

#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/near_null.hpp"

namespace halograph::detail {

/// Makes the coarse levels of a plan one after another, or changes those that there are in place.
/// Each is then the Galerkin product of the one above, with its smoother fitted. All of it is
/// collective.
class Setup {
public:
  /// All of them outlive this.
  Setup(Hierarchy& levels, const MultigridPlan& plan, const MultigridOptions& options);

  void from_noise();

  /// With no passes, from the vectors that `given` has for the level that it is shown. The fine
  /// level's smoother takes `polynomial`, if that has as many coefficients.
  void from_vectors(const std::function<VectorBlock(std::size_t index, const Level& above)>& given,
                    std::span<const double> polynomial);

  // The rest need levels.

  /// More passes on the first level's vectors, from which the others start again. If only the
  /// diagonal has changed since the Galerkin products, there is a `shift` as below.
  void improve(int passes, std::optional<double> shift);

  /// With the same vectors.
  void coarsen_again();

  /// For an operator whose mass has grown by `shift` since the Galerkin products.
  void shift_diagonals(double shift);

private:
  [[nodiscard]] const Level& above(std::size_t index) const { return levels_->level(index); }
  [[nodiscard]] std::vector<LevelBelow>& below() const { return levels_->below(); }

  [[nodiscard]] double twist_of(std::size_t index) const;
  void announce(std::size_t index, int pass) const;

  /// From the vectors of the level above, or from noise.
  void set_up(std::size_t index);

  /// Gives a level its transfer and its links, and makes it if it is the next.
  void place(std::size_t index, const NearNullVectors& vectors);
  void coarsen(std::size_t index);

  /// Treats the level as the last: each pass improves the vectors with the two-level cycle that
  /// they make.
  void iterate(std::size_t index, NearNullVectors& vectors, int passes);

  /// Fits the smoother, and fills any copy on every rank.
  void finish(std::size_t index, std::span<const double> polynomial = {});

  Hierarchy* levels_;
  const MultigridPlan* plan_;
  const MultigridOptions* options_;
};

/// The near-null vectors that `below` was made from, as the sources of one of A's.
Vector near_null_vectors(const Level& level, const LevelBelow& below);

} // namespace halograph::detail
