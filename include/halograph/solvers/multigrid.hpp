#pragma once

#include <halograph/operators/schur_operator.hpp>
#include <halograph/operators/transfer.hpp>
#include <halograph/solvers/solver.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace halograph {
namespace detail {
class MultigridState;
}

/// How a coarse level is made from the one above it, and is used. A zero leaves the choice open.
struct Coarsening {
  /// Each divides a domain's extent on the level above, or the whole of an agglomerated one.
  Extents block{};
  int vectors = 0;      ///< near-null ones: even, and up to 128
  int setup_passes = 0; ///< the first smooths the vectors, and the others improve them by a cycle
  int smoothing_steps = 0; ///< on the level above, after the correction: up to 32
  double tolerance = 0;    ///< by which a solve on this level reduces its residual: from 1e-3 up
  int max_iterations = 0;  ///< of such a solve
  /// The level's twisted mass over the fine operator's. One above 1 makes its solves shorter, and
  /// its corrections poorer. By default it is 1, but 4 on a last level whose GCR is slow.
  double twist_factor = 0;

  friend bool operator==(const Coarsening&, const Coarsening&) = default;
};

struct SetupProgress {
  int level;  ///< that is being made; the first coarse one is 1
  int pass;   ///< that is beginning, from 1
  int passes; ///< of that level
};

/// How the last level is solved.
enum class Coarsest {
  automatic, ///< by its size and by the steps that GCR takes; `krylov` if it has a tolerance or
             ///< `max_iterations`
  krylov,    ///< by GCR
  deflated,  ///< by GCR without the lowest modes
  direct     ///< by a dense inverse, within the limits of `Method::direct`
};

std::string_view to_string(Coarsest coarsest);

struct MultigridOptions {
  /// The fine one included: from 2 to 4. By default one more than `coarsenings`, or more where the
  /// last would be large.
  int levels = 0;
  std::vector<Coarsening> coarsenings = {}; ///< of the first few coarse levels
  /// Of the coarse operators: f32, i16 or i8. By default i16 on a GPU, and f32 on CPUs. With
  /// fixed point, their halos are i16, or i8 if the fine operator's are.
  std::optional<Precision> links = {};
  std::uint32_t seed = 1; ///< of the vectors that the set-up starts from
  /// What it throws ends the set-up, on all ranks.
  std::function<void(const SetupProgress&)> progress = {};
  /// Whether the fine level's smoother and transfers work in 16 bits, and not in f32. By default
  /// they do on a GPU. On CPUs that is slower.
  std::optional<bool> half_smoother = {};
  Coarsest coarsest = Coarsest::automatic;
  /// Whether a small level is copied to every rank, where it and those below need no messages. By
  /// default the last is, if that is quicker, and so is one whose domains a given block does not
  /// fit.
  std::optional<bool> agglomerate = {};
  /// Low modes that the outer solver leaves out, with up to as many errors of the cycle on them:
  /// 256 in all. By default there are none unless the cycle fails on some, as it does near the
  /// critical mass.
  std::optional<int> deflate = {};
  /// A file of `Multigrid::save`, whose vectors take the place of the set-up's passes. It decides
  /// the levels, their blocks and their vectors.
  std::optional<std::filesystem::path> load = {};
};

/// What a multigrid solver solves for, with M the operator. By default that is M x = b.
struct MultigridSystem {
  std::optional<SchurOptions> schur = {}; ///< that `SchurOperator` in place of M; no hop is dropped
  bool dagger = false;                    ///< its adjoint in place of that, which gives A
  /// A^+ A x = b, by two solves: A^+ y = b and A x = y. Each meets the options by itself. A report
  /// has the sum of their iterations, and the worse status and residual.
  bool normal = false;
};

/// The three ways for a set-up to follow new links, from the cheapest. Each is a call of
/// `Multigrid`.
enum class Upkeep { update, improve, renew };

std::string_view to_string(Upkeep upkeep);

/// How the near-null vectors have aged, as this multigrid's calls of `Solver::solve` show it. A
/// solve's pace is its iterations for a digit of the residual, and is compared with earlier ones at
/// the same masses.
struct UpkeepReport {
  Upkeep advice;   ///< what `maintain` would do
  int updates;     ///< for new links, since the vectors last changed
  double slowdown; ///< the latest pace, over the first after the last new set-up
  /// What solves have lost against the first pace after the vectors last changed, and what a pass
  /// of `improve` is reckoned to cost. Both are in iterations of one source.
  double lost_iterations;
  double pass_iterations;
  /// Of the latest call of each `Upkeep` on this rank, or 0. The set-up counts as `renew`.
  std::array<double, 3> seconds;
};

struct CoarseLevel {
  Coarsening coarsening; ///< with every choice made
  Transfer transfer;
  CoarseOperator coarse;
};

/// A coarse level, wherever it is.
struct LevelReport {
  Extents extents;
  Coarsening coarsening; ///< with every choice made
  bool agglomerated;
  int deflated;   ///< vectors that its solver leaves out
  double seconds; ///< that this rank's solvers have spent on it and on those below it
};

/// What has been chosen.
struct MultigridReport {
  Coarsest coarsest; ///< never `automatic`, and `krylov` where a direct solve has fallen back
  int deflated;      ///< vectors that the outer solver leaves out
  std::vector<LevelReport> levels;
  UpkeepReport upkeep = {};
  /// A warning: the set-up was loaded, and had been saved with other links. Solves are right, but
  /// may be much slower.
  bool other_links = false;
};

/// Adaptive aggregation multigrid for a Wilson-clover or coarse operator. Its cycle works in f32 or
/// less, and on one parity wherever a level's extents are even. Copies refer to the same levels.
class Multigrid {
public:
  /// Runs the set-up, with the links and the mass that `d` has now.
  explicit Multigrid(const WilsonOperator& d, const MultigridOptions& options = {});

  /// The same for a driver's own level, symmetric or not, whose n is a multiple of 4. If it is in
  /// f64, the cycle works on a copy for f32 vectors, with `options.links` or else f32.
  explicit Multigrid(const CoarseOperator& m, const MultigridOptions& options = {});

  /// On the fine lattice's grid. So it lacks those that are made from an agglomerated level.
  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const;

  /// Follows a change of the operator, with the same vectors. A new mass or twisted mass only
  /// shifts the coarse diagonals, and anything else coarsens again. Solvers follow this. Without it
  /// they are right too, but slower.
  void update();

  /// The same, with so many more passes on the vectors.
  void improve(int passes = 1);

  /// The same, with the set-up run anew.
  void renew();

  /// Whichever of those three `UpkeepReport::advice` names. All work in place.
  Upkeep maintain();

  /// Writes the near-null vectors and any low modes, for `MultigridOptions::load`. Each rank writes
  /// its own sites, and the file appears whole or not at all. It must have followed the operator.
  void save(const std::filesystem::path& path) const;

  /// Flexible GCR in f32 with a K-cycle as the preconditioner, corrected in the operator's
  /// precision. So `options` leave `method`, `preconditioner`, `domain_local` and `deflate` alone.
  [[nodiscard]] Solver solver(const SolverOptions& options = {}) const;
  [[nodiscard]] Solver solver(const SolverOptions& options, const MultigridSystem& system) const;

  /// Waits for the context's work. Not collective.
  [[nodiscard]] MultigridReport report() const;

  /// Its `seconds` for each of `coarse_levels`.
  [[nodiscard]] std::vector<double> coarse_seconds() const;

private:
  std::shared_ptr<detail::MultigridState> state_;
};

} // namespace halograph
