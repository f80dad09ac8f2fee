#pragma once

#include "solvers/multigrid/hierarchy.hpp"
#include "solvers/multigrid/setup.hpp"
#include "solvers/multigrid/setup_file.hpp"
#include "solvers/multigrid/upkeep.hpp"

#include <chrono>

namespace halograph::detail {

/// What a `Multigrid` refers to: the levels below any operator that can be coarsened.
class MultigridState {
public:
  /// What is checked before any work.
  struct Request {
    /// Throws for options or a file that do not fit. Collective.
    Request(const Finest& finest, const MultigridOptions& given);

    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::optional<SetupFile> file;
    MultigridOptions options;
    MultigridPlan plan;
  };

  /// Runs the set-up. `single` is `m` for f32 vectors.
  MultigridState(std::shared_ptr<const Coarsenable> m, std::shared_ptr<const Coarsenable> single,
                 const Request& request);

  // As `Multigrid`'s.

  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const { return coarse_levels_; }
  void keep_up(Upkeep how, int passes = 1);
  void save(const std::filesystem::path& path) const;
  [[nodiscard]] Solver solver(const SolverOptions& options, const MultigridSystem& system);
  [[nodiscard]] MultigridReport report() const;

  [[nodiscard]] Upkeep advice() const { return log_->report().advice; }

private:
  [[nodiscard]] Setup setup() { return {levels_, plan_, options_}; }

  void load(const SetupFile& file);

  /// Counts the changes after which a shift no longer makes the levels Galerkin products.
  [[nodiscard]] std::int64_t deep_changes() const;

  /// Whether the vectors were made on the present links. Others may fail a trial, but then need
  /// passes and not modes.
  [[nodiscard]] bool has_fresh_vectors() const { return adapted_to_ == m_->changes().links; }

  /// The adjoint's is made on first use.
  [[nodiscard]] const Hierarchy& hierarchy(bool dagger);

  std::shared_ptr<const Coarsenable> m_;
  MultigridOptions options_;
  MultigridPlan plan_;
  Hierarchy levels_;
  std::optional<Hierarchy> adjoint_;
  std::vector<CoarseLevel> coarse_levels_;
  std::shared_ptr<UpkeepLog> log_; ///< which solvers write to
  bool other_links_ = false;
  // Counts of the operator's changes.
  std::int64_t followed_ = 0;
  std::int64_t adapted_to_;
  // At the last Galerkin product.
  std::int64_t deep_changes_ = 0;
  double mass_ = 0;
};

} // namespace halograph::detail
