#include "solvers/multigrid/multigrid_state.hpp"

#include "fields/geometry/domains.hpp"
#include "graph/util/text.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/multigrid/systems.hpp"

namespace halograph::detail {
namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace

MultigridState::Request::Request(const Finest& finest, const MultigridOptions& given) {
  finest.lattice.context().require_same("multigrid options", given.load ? "a load" : "no load");
  if (given.load) {
    file.emplace(*given.load, finest);
  }
  options = file ? file->completed(given) : given;
  plan = plan_multigrid(finest, options);
}

MultigridState::MultigridState(std::shared_ptr<const Coarsenable> m,
                               std::shared_ptr<const Coarsenable> single, const Request& request)
    : m_(std::move(m)), options_(request.options), plan_(request.plan),
      levels_(Level(std::move(single), plan_.in_half), plan_, options_.deflate.value_or(0)),
      log_(std::make_shared<UpkeepLog>(plan_.levels[0].vectors)), adapted_to_(m_->changes().links),
      mass_(m_->diagonal().mass) {
  if (request.file) {
    load(*request.file);
  } else {
    setup().from_noise();
    levels_.follow({.has_new_links = true, .with_trials = true});
  }
  options_.progress = {}; // which need not outlive the constructor
  for (const LevelBelow& level : levels_.below()) {
    if (!is_replicated(level.parts.coarse.lattice())) {
      coarse_levels_.push_back(level.parts);
    }
  }
  deep_changes_ = deep_changes();
  followed_ = m_->changes().all;
  log_->note(Upkeep::renew, true, seconds_since(request.start));
}

void MultigridState::load(const SetupFile& file) {
  const SetupHeader& saved = file.header();
  other_links_ = !file.has_links_of(levels_.fine().m());
  const bool is_same = !other_links_ && saved.masses == levels_.fine().m().diagonal();
  setup().from_vectors(std::bind_front(&SetupFile::near_null_vectors, &file),
                       is_same ? saved.polynomial : std::span<const double>());
  for (std::size_t number = 0; number <= plan_.levels.size() && !other_links_; ++number) {
    if (levels_.takes_modes(number, saved.levels[number].modes)) {
      const Level& level = levels_.level(number);
      level.deflation().adopt(file.low_modes(number, level));
    }
  }
  const bool has_passed = is_same && saved.passed && saved.passed == levels_.plain_kind();
  levels_.follow({.has_new_links = true, .with_trials = !has_passed});
}

void MultigridState::save(const std::filesystem::path& path) const {
  require(followed_ == m_->changes().all,
          "the operator has changed, so update the multigrid before it is saved");
  save_setup(path, levels_, has_fresh_vectors());
}

std::int64_t MultigridState::deep_changes() const {
  std::int64_t count = m_->changes().beyond_diagonal;
  for (const auto& [chosen, transfer, coarse] : coarse_levels_) { // which the caller can reach
    count += Internals::of(transfer).changes() + coarsenable(coarse)->changes().beyond_diagonal;
  }
  return count;
}

void MultigridState::keep_up(Upkeep how, int passes) {
  m_->full().lattice().context().require_same("ways to keep up",
                                              concat(to_string(how), ' ', passes));
  require(passes >= 1, "passes is ", passes, ", but must be positive");
  const auto start = std::chrono::steady_clock::now();
  const bool is_stale = deep_changes() != deep_changes_;
  const bool is_deep = is_stale || how != Upkeep::update;
  const double shift = m_->diagonal().mass - mass_;
  if (!is_deep) {
    setup().shift_diagonals(shift);
  } else {
    switch (how) {
    case Upkeep::update: setup().coarsen_again(); break;
    case Upkeep::improve:
      setup().improve(passes, is_stale ? std::nullopt : std::optional(shift));
      break;
    case Upkeep::renew: setup().from_noise(); break;
    }
    deep_changes_ = deep_changes();
    mass_ = m_->diagonal().mass;
  }
  adapted_to_ = how == Upkeep::update ? adapted_to_ : m_->changes().links;
  levels_.follow({is_deep, has_fresh_vectors()});
  if (adjoint_) {
    adjoint_->follow({is_deep, has_fresh_vectors()});
  }
  for (std::size_t i = 0; i < coarse_levels_.size(); ++i) {
    coarse_levels_[i].coarsening = levels_.below()[i].parts.coarsening;
  }
  followed_ = m_->changes().all;
  other_links_ = other_links_ && how != Upkeep::renew;
  log_->note(how, is_stale, seconds_since(start));
}

const Hierarchy& MultigridState::hierarchy(bool dagger) {
  if (!dagger) {
    return levels_;
  }
  if (!adjoint_) {
    Hierarchy made = levels_.adjoint();
    made.follow({.has_new_links = true, .with_trials = has_fresh_vectors()});
    adjoint_ = std::move(made);
  }
  return *adjoint_;
}

Solver MultigridState::solver(const SolverOptions& options, const MultigridSystem& system) {
  const auto observe = [log = log_, m = m_](int sources, const SolveReport& report) {
    log->note_solve(m->diagonal(), sources, report);
  };
  return Internals::make<Solver>(solver_of_system(
      {*m_, std::bind_front(&MultigridState::hierarchy, this), observe}, options, system));
}

MultigridReport MultigridState::report() const {
  MultigridReport report = levels_.report();
  report.upkeep = log_->report();
  report.other_links = other_links_;
  return report;
}

} // namespace halograph::detail
