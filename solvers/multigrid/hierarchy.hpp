#pragma once

#include "solvers/multigrid/coarsening_plan.hpp"
#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// The levels of one operator, or of its adjoint, with what their solves keep: the last one's
/// inverse, and each one's low modes. All but the accessors and the report is collective.
class Hierarchy {
public:
  /// `deflate` is the option. A `Setup` is to fill `below`, and `follow` then does the rest.
  Hierarchy(Level fine, const MultigridPlan& plan, int deflate);

  /// On the same transfers, links and smoother, since P^+ M^+ P = (P^+ M P)^+.
  [[nodiscard]] Hierarchy adjoint() const;

  [[nodiscard]] const Level& fine() const { return fine_; }
  [[nodiscard]] std::vector<LevelBelow>& below() { return below_; }
  [[nodiscard]] const std::vector<LevelBelow>& below() const { return below_; }

  /// The fine one is 0.
  [[nodiscard]] const Level& level(std::size_t number) const {
    return number == 0 ? fine_ : below_[number - 1].level;
  }

  /// Whether `level(number)` would keep so many low modes, as an earlier hierarchy did. If so, its
  /// deflation is to adopt them before the next `follow`.
  [[nodiscard]] bool takes_modes(std::size_t number, int count);

  struct Change {
    bool has_new_links;
    bool with_trials; ///< which add an inverse, a twist or modes where they are needed
  };

  /// After a change of the operators.
  void follow(Change change);

  /// How the last level is solved, if trials are wanted and have added nothing to that.
  [[nodiscard]] std::optional<Coarsest> plain_kind() const;

  [[nodiscard]] MultigridReport report() const;

private:
  /// The low modes that a level's deflation is made from.
  struct SlowModes {
    int count;
    int most;
  };

  /// Gives the last level its inverse or its low modes, if `wanted_` or its steps call for that.
  void choose_coarsest(bool with_trial);

  /// The same for a larger twist, which moves its spectrum off the origin (Alexandrou et al., Phys.
  /// Rev. D 94, 114509, 2016). A direct solve needs none. Returns whether the level may still be
  /// slow.
  [[nodiscard]] bool choose_twist();

  [[nodiscard]] bool has_slow_coarsest() const;
  [[nodiscard]] bool affords_direct() const;

  /// Gives `level(number)` as many low modes as were asked for, or as its cycle needs. If that
  /// fails, the levels below get theirs first.
  void deflate_slow_modes(std::size_t number, Change change);

  Level fine_;
  std::vector<LevelBelow> below_;
  Coarsest wanted_;
  bool may_raise_twist_;
  bool has_chosen_ = false;      ///< which it has not while GCR does well enough
  std::vector<SlowModes> modes_; ///< of each level that has a cycle
};

} // namespace halograph::detail
