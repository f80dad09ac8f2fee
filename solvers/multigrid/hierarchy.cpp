#include "solvers/multigrid/hierarchy.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "solvers/multigrid/slow_modes.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

int modes_of_last(const Level& last) {
  constexpr int modes = 48;
  return std::min(modes, Deflation::most_for(rows_of(last.a())));
}

} // namespace

Hierarchy::Hierarchy(Level fine, const MultigridPlan& plan, int deflate)
    : fine_(std::move(fine)), wanted_(plan.coarsest), may_raise_twist_(plan.may_raise_twist) {
  for (const int most : plan.most_modes) {
    modes_.push_back({modes_.empty() ? deflate : 0, most});
  }
}

Hierarchy Hierarchy::adjoint() const {
  Hierarchy other = *this;
  other.fine_ = fine_.adjoint();
  for (std::size_t i = 0; i < below_.size(); ++i) {
    other.below_[i].level = below_[i].level.adjoint();
    other.below_[i].smoother = other.level(i).shared(below_[i].smoother);
  }
  other.has_chosen_ = other.may_raise_twist_ = false;
  return other;
}

bool Hierarchy::takes_modes(std::size_t number, int count) {
  if (number == below_.size()) {
    const bool takes = (wanted_ == Coarsest::automatic || wanted_ == Coarsest::deflated) &&
                       count == modes_of_last(level(number));
    wanted_ = takes ? Coarsest::deflated : wanted_;
    return takes;
  }
  SlowModes& modes = modes_[number];
  const bool takes = modes_[0].most > 0 && count > 0 && count <= modes.most;
  modes.count = std::max(modes.count, takes ? count : 0);
  return takes;
}

void Hierarchy::follow(Change change) {
  const bool may_be_slow = change.with_trials && choose_twist();
  if (!has_chosen_) {
    choose_coarsest(may_be_slow);
  }
  below_.back().level.inverse().catch_up();
  below_.back().level.deflation().catch_up();
  deflate_slow_modes(0, change);
}

std::optional<Coarsest> Hierarchy::plain_kind() const {
  const bool is_plain = modes_[0].most > 0 && std::ranges::none_of(modes_, &SlowModes::count) &&
                        below_.back().parts.coarsening.twist_factor == 1;
  if (is_plain && (wanted_ == Coarsest::automatic || wanted_ == Coarsest::direct)) {
    return wanted_ == Coarsest::direct ? wanted_ : Coarsest::krylov;
  }
  return std::nullopt;
}

bool Hierarchy::has_slow_coarsest() const {
  constexpr int many_steps = 50; // from which a shortcut repays itself in some tens of sources
  return on_any_rank(below_.back().level.lattice(), coarsest_steps(below_.back()) >= many_steps);
}

bool Hierarchy::affords_direct() const {
  constexpr std::int64_t affordable_rows = 12288;
  const Level& last = below_.back().level;
  return last.lattice().context().backend() == Backend::cuda &&
         rows_of(last.a()) <= affordable_rows;
}

bool Hierarchy::choose_twist() {
  LevelBelow& last = below_.back();
  Diagonal diagonal = coarsenable(last.parts.coarse)->diagonal();
  const bool may_be_direct =
      wanted_ == Coarsest::direct || (wanted_ == Coarsest::automatic && affords_direct());
  if (!may_raise_twist_ || diagonal.twist == 0 || may_be_direct) {
    return true;
  }
  if (!has_slow_coarsest()) {
    return false;
  }
  constexpr double factor = 4;
  last.parts.coarsening.twist_factor = factor;
  diagonal.twist *= factor;
  set_diagonals(last, diagonal);
  may_raise_twist_ = false;
  return true;
}

void Hierarchy::choose_coarsest(bool with_trial) {
  const Level& last = below_.back().level;
  if (wanted_ == Coarsest::automatic && with_trial && has_slow_coarsest()) {
    wanted_ = affords_direct() ? Coarsest::direct : Coarsest::deflated;
  }
  if (wanted_ == Coarsest::direct) {
    last.inverse().keep();
  } else if (wanted_ == Coarsest::deflated) {
    last.deflation().keep(modes_of_last(last));
  }
  has_chosen_ = wanted_ != Coarsest::automatic;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels
void Hierarchy::deflate_slow_modes(std::size_t number, Change change) {
  const Level& own = level(number);
  const std::vector<LevelBelow> below = untimed(std::span(below_).subspan(number));
  auto& [modes, most] = modes_[number];
  const bool is_due = change.has_new_links &&
                      std::ranges::any_of(std::span(modes_).subspan(number), &SlowModes::count);
  const auto fails = [&] { return change.with_trials && !cycle_converges(own, below); };
  if (most == 0 || (!is_due && !fails())) {
    return;
  }
  if (number + 1 < below_.size()) {
    deflate_slow_modes(number + 1, change);
  }
  const auto adapt = [&](int count) {
    own.deflation().adapt(count, [&](Program& program, const Vector& x, const Vector& b) {
      Cycle(own, below).record(program, x, b);
    });
  };
  if (modes > 0) {
    adapt(modes);
  }
  while (modes < most && fails()) {
    constexpr int least = 12;
    modes = std::min(std::max(2 * modes, least), most);
    adapt(modes);
  }
}

MultigridReport Hierarchy::report() const {
  const Level& last = below_.back().level;
  const Coarsest iterated = last.deflation().size() > 0 ? Coarsest::deflated : Coarsest::krylov;
  MultigridReport report{.coarsest = last.inverse().exists() ? Coarsest::direct : iterated,
                         .deflated = fine_.deflation().size(),
                         .levels = {}};
  for (const LevelBelow& each : below_) {
    StopwatchState state{};
    each.stopwatch.read(std::span(&state, 1));
    report.levels.push_back({.extents = each.level.lattice().extents(),
                             .coarsening = each.parts.coarsening,
                             .agglomerated = is_replicated(each.level.lattice()),
                             .deflated = each.level.deflation().size(),
                             .seconds = 1e-9 * static_cast<double>(state.total)});
  }
  return report;
}

} // namespace halograph::detail
