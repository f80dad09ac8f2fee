#pragma once

#include <halograph/operators/transfer.hpp>
#include <halograph/solvers/solver.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace halograph {
namespace detail {
class MultigridState;
}

/// How a coarse level is made from the one above it, and is used. A zero leaves the choice open.
struct Coarsening {
  Extents block{};      ///< each divides a domain's extent on the level above
  int vectors = 0;      ///< near-null ones: even, and up to 128
  int setup_passes = 0; ///< the first smooths the vectors, and the others improve them by a cycle
  int smoothing_steps = 0; ///< on the level above, after the correction: up to 32
  double tolerance = 0;    ///< by which a solve on this level reduces its residual: from 1e-3 up
  int max_iterations = 0;  ///< of such a solve

  friend bool operator==(const Coarsening&, const Coarsening&) = default;
};

struct SetupProgress {
  int level;  ///< that is being made; the first coarse one is 1
  int pass;   ///< that is beginning, from 1
  int passes; ///< of that level
};

struct MultigridOptions {
  /// The fine one included: from 2 to 4. By default one more than `coarsenings`, or more where the
  /// last would be large.
  int levels = 0;
  std::vector<Coarsening> coarsenings = {}; ///< of the first few coarse levels
  /// Of the coarse operators: f32, i16 or i8. By default i16 on a GPU, and f32 on CPUs. With
  /// fixed point, their halos are i16, or i8 if the fine operator's are.
  std::optional<Precision> links = {};
  std::uint32_t seed = 1; ///< of the vectors that the set-up starts from
  std::function<void(const SetupProgress&)> progress = {};
  /// Whether the fine level's smoother and transfers work in 16 bits, and not in f32. By default
  /// they do on a GPU. On CPUs that is slower.
  std::optional<bool> half_smoother = {};
};

struct CoarseLevel {
  Coarsening coarsening; ///< with every choice made
  Transfer transfer;
  CoarseOperator coarse;
};

/// Adaptive aggregation multigrid for a Wilson-clover operator. Its cycle works in f32 or less, and
/// on one parity wherever a level's extents are even. Copies refer to the same levels.
class Multigrid {
public:
  /// Runs the set-up, with the links and the mass that `d` has now.
  explicit Multigrid(const WilsonOperator& d, const MultigridOptions& options = {});

  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const;

  /// Coarsens again with the same vectors, after a change of the operator's mass or links. Solvers
  /// follow this. Without it they are right too, but slower.
  void update();

  /// Flexible GCR in f32 with a K-cycle as the preconditioner, corrected in the operator's
  /// precision. So `options` leave `method`, `preconditioner` and `domain_local` alone.
  [[nodiscard]] Solver solver(const SolverOptions& options = {}) const;

  /// For each coarse level, the time that this rank's solvers have spent on it and on those below
  /// it. Waits for the context's work.
  [[nodiscard]] std::vector<double> coarse_seconds() const;

private:
  std::shared_ptr<detail::MultigridState> state_;
};

} // namespace halograph
