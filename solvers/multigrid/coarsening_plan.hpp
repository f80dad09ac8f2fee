#pragma once

#include <halograph/solvers/multigrid.hpp>

namespace halograph::detail {

/// Every choice that sizes decide.
struct MultigridPlan {
  std::vector<Coarsening> levels;
  /// The one of those that is copied to every rank, where all later ones are made.
  std::optional<std::size_t> gathered = {};
  Coarsest coarsest = Coarsest::automatic; ///< as it stays if steps are to decide
  bool may_raise_twist = false;            ///< of the last level
  bool in_half = false;                    ///< the fine level's polynomial, if it has one
  std::vector<int> most_modes = {};        ///< for the deflation of the level above each
};

/// The operator that is coarsened first.
struct Finest {
  Lattice lattice;
  int n;
  bool is_wilson;
};

/// Before any work. Throws for options that do not fit. Collective.
MultigridPlan plan_multigrid(const Finest& finest, const MultigridOptions& options);

} // namespace halograph::detail
