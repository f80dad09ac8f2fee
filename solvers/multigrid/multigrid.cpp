#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "solvers/multigrid/coarsening_plan.hpp"
#include "solvers/multigrid/near_null.hpp"

namespace halograph {
namespace detail {

/// What a `Multigrid` refers to.
class MultigridState {
public:
  MultigridState(const WilsonOperator& d, const MultigridOptions& options)
      : plan_(plan_coarsenings(d.lattice(), options)), d_(d), single_(d.in_f32()), fine_(single_) {
    below_.reserve(plan_.size()); // so that a level stays where it is while the next is made
    std::optional<Vector> vectors;
    while (below_.size() < plan_.size()) {
      vectors = add_level(options, vectors);
    }
  }

  [[nodiscard]] const std::vector<CoarseLevel>& coarse_levels() const { return coarse_levels_; }

  void update() {
    for (std::size_t i = 0; i < below_.size(); ++i) {
      coarsen(i, below_[i].parts);
    }
  }

  [[nodiscard]] Solver solver(SolverOptions options) const {
    require(options.method == Method::gcr && options.preconditioner == nullptr &&
                !options.domain_local,
            "multigrid sets the method and the preconditioner itself, and is not domain-local");
    const Cycle cycle(fine_, below_, d_.shape().precision);
    options.preconditioner = &cycle;
    return {d_, Level(d_).a(), options};
  }

  [[nodiscard]] std::vector<double> coarse_seconds() const {
    std::vector<double> seconds;
    for (const LevelBelow& level : below_) {
      StopwatchState state{};
      level.stopwatch.read(std::span(&state, 1));
      seconds.push_back(1e-9 * static_cast<double>(state.total));
    }
    return seconds;
  }

private:
  void coarsen(std::size_t index, CoarseLevel& made) const {
    if (index == 0) {
      made.transfer.coarsen(made.coarse, single_);
    } else {
      made.transfer.coarsen(made.coarse, below_[index - 1].parts.coarse);
    }
  }

  [[nodiscard]] CoarseOperator operator_for(const Transfer& transfer,
                                            const MultigridOptions& options) const {
    const bool on_gpu = d_.lattice().context().backend() == Backend::cuda;
    return {transfer.coarse_lattice(),
            {.n = transfer.coarse_shape().n,
             .precision = Precision::f32,
             .links = options.links.value_or(on_gpu ? Precision::i16 : Precision::f32),
             .halo = d_.options().f32_halo,
             .form = d_.options().form}};
  }

  /// Adapts the next level as if it were the last: each pass improves the vectors with the
  /// two-level cycle that they make. It takes those of the level before, and gives its own.
  Vector add_level(const MultigridOptions& options, const std::optional<Vector>& inherited) {
    const std::size_t index = below_.size();
    const Coarsening& chosen = plan_[index];
    const Level& above = index == 0 ? fine_ : below_.back().level;
    const auto announce = [&](int pass) {
      if (options.progress) {
        options.progress({static_cast<int>(index) + 1, pass, chosen.setup_passes});
      }
    };

    announce(1);
    NearNullVectors near_null(above, chosen.vectors, options.seed);
    if (inherited) {
      near_null.inherit(*inherited, below_.back().parts.transfer);
    }
    near_null.relax();
    Vector vectors = near_null.completed();
    const Transfer transfer(vectors, chosen.block);
    CoarseLevel made{chosen, transfer, operator_for(transfer, options)};
    coarsen(index, made);

    LevelBelow trial{made, Level(made.coarse), {}};
    trial.parts.coarsening.max_iterations = plan_.back().max_iterations;
    for (int pass = 2; pass <= chosen.setup_passes; ++pass) {
      announce(pass);
      near_null.iterate(Cycle(above, {&trial, 1}));
      vectors = near_null.completed();
      made.transfer.set_vectors(vectors);
      coarsen(index, made);
    }
    Buffer stopwatch;
    d_.lattice().context().collectively(
        [&] { stopwatch = Internals::of(d_.lattice()).buffer_for(0, sizeof(StopwatchState)); });
    below_.push_back({made, trial.level, stopwatch});
    coarse_levels_.push_back(made);
    return vectors;
  }

  std::vector<Coarsening> plan_;
  WilsonOperator d_;
  WilsonOperator single_;
  Level fine_;
  std::vector<LevelBelow> below_;
  std::vector<CoarseLevel> coarse_levels_;
};

} // namespace detail

Multigrid::Multigrid(const WilsonOperator& d, const MultigridOptions& options)
    : state_(std::make_shared<detail::MultigridState>(d, options)) {}

const std::vector<CoarseLevel>& Multigrid::coarse_levels() const {
  return state_->coarse_levels();
}

void Multigrid::update() {
  state_->update();
}

Solver Multigrid::solver(const SolverOptions& options) const {
  return state_->solver(options);
}

std::vector<double> Multigrid::coarse_seconds() const {
  return state_->coarse_seconds();
}

} // namespace halograph
