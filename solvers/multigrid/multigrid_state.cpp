#include "solvers/multigrid/multigrid_state.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/util/text.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/multigrid/setup.hpp"
#include "solvers/multigrid/slow_modes.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

/// Of the operator on the grid, and of its copy.
void set_diagonals(const LevelBelow& level, const Diagonal& diagonal) {
  set_diagonal(level.parts.coarse, diagonal);
  if (level.gathered) {
    set_diagonal(level.gathered->whole, diagonal);
  }
}

/// The same levels, for work that is no solver's.
std::vector<LevelBelow> untimed(std::span<const LevelBelow> given) {
  std::vector levels(given.begin(), given.end());
  for (LevelBelow& level : levels) {
    level.stopwatch = {};
  }
  return levels;
}

} // namespace

MultigridState::MultigridState(std::shared_ptr<const Coarsenable> m,
                               std::shared_ptr<const Coarsenable> single, const MultigridPlan& plan,
                               const MultigridOptions& options)
    : m_(std::move(m)), fine_(std::move(single), plan.in_half),
      below_(set_up_levels(fine_, plan, options)), diagonal_(m_->diagonal()) {
  for (const LevelBelow& level : below_) {
    if (!is_replicated(level.parts.coarse.lattice())) {
      coarse_levels_.push_back(level.parts);
    }
  }
  for (const int most : plan.most_modes) {
    modes_.push_back({modes_.empty() ? options.deflate.value_or(0) : 0, most});
  }
  deep_changes_ = deep_changes();
  choose_coarsest(plan.coarsest);
  deflate_slow_modes(0, true);
}

std::int64_t MultigridState::deep_changes() const {
  std::int64_t count = m_->changes().beyond_diagonal;
  for (const auto& [chosen, transfer, coarse] : coarse_levels_) { // which the caller can reach
    count += Internals::of(transfer).changes() + coarsenable(coarse)->changes().beyond_diagonal;
  }
  return count;
}

void MultigridState::update() {
  const bool is_deep = deep_changes() != deep_changes_;
  is_deep ? coarsen_again() : shift_diagonals();
  for (std::size_t i = 0; i < below_.size(); ++i) {
    fit_smoother(above(i), untimed({&below_[i], 1})[0]);
  }
  if (coarsest_ == Coarsest::automatic) {
    choose_coarsest(coarsest_);
  }
  below_.back().level.inverse().catch_up();
  below_.back().level.deflation().catch_up();
  deflate_slow_modes(0, is_deep);
}

void MultigridState::coarsen_again() {
  for (std::size_t i = 0; i < below_.size(); ++i) {
    LevelBelow& level = below_[i];
    above(i).m().coarsen(level.parts.coarse, level.parts.transfer);
    if (level.gathered) {
      level.gathered->agglomeration.gather_links(level.gathered->whole, level.parts.coarse);
    }
    set_diagonals(level, {});
  }
  deep_changes_ = deep_changes();
  diagonal_ = m_->diagonal();
}

void MultigridState::shift_diagonals() {
  const Diagonal now = m_->diagonal();
  for (const LevelBelow& level : below_) {
    set_diagonals(level, {now.mass - diagonal_.mass, now.twist - diagonal_.twist});
  }
}

void MultigridState::choose_coarsest(Coarsest wanted) {
  const Level& last = below_.back().level;
  const std::int64_t rows = rows_of(last.a());
  const bool on_gpu = last.lattice().context().backend() == Backend::cuda;
  constexpr int many_steps = 50; // from which a shortcut repays itself in some tens of sources
  if (wanted == Coarsest::automatic &&
      on_any_rank(last.lattice(), coarsest_steps(below_.back()) >= many_steps)) {
    constexpr std::int64_t affordable_rows = 12288;
    wanted = on_gpu && rows <= affordable_rows ? Coarsest::direct : Coarsest::deflated;
  }
  if (wanted == Coarsest::direct) {
    last.inverse().keep();
    last.inverse().catch_up();
  } else if (wanted == Coarsest::deflated) {
    constexpr int modes = 48;
    last.deflation().keep(std::min(modes, Deflation::most_for(rows)));
    last.deflation().catch_up();
  }
  coarsest_ = wanted;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels
void MultigridState::deflate_slow_modes(std::size_t index, bool has_new_links) {
  const Level& level = above(index);
  const std::vector<LevelBelow> below = untimed(std::span(below_).subspan(index));
  auto& [modes, most] = modes_[index];
  const bool is_due = has_new_links && modes > 0;
  if (most == 0 || (!is_due && cycle_converges(level, below))) {
    return;
  }
  if (index + 1 < below_.size()) {
    deflate_slow_modes(index + 1, has_new_links);
  }
  const auto adapt = [&](int count) {
    level.deflation().adapt(count, [&](Program& program, const Vector& x, const Vector& b) {
      Cycle(level, below).record(program, x, b);
    });
  };
  if (modes > 0) {
    adapt(modes);
  }
  while (modes < most && !cycle_converges(level, below)) {
    constexpr int least = 12;
    modes = std::min(std::max(2 * modes, least), most);
    adapt(modes);
  }
}

Solver MultigridState::solver(SolverOptions options) const {
  require(options.method == Method::gcr && options.preconditioner == nullptr &&
              !options.domain_local,
          "multigrid sets the method and the preconditioner itself, and is not domain-local");
  require(options.deflate == 0, "multigrid takes deflate among its own options");
  const Cycle cycle(fine_, below_);
  options.preconditioner = &cycle;
  return {m_->full(), fine_.a(), options};
}

MultigridReport MultigridState::report() const {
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
