#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/layout/formats.hpp"
#include "graph/util/text.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/multigrid/coarsening_plan.hpp"
#include "solvers/multigrid/multigrid_state.hpp"
#include "solvers/multigrid/near_null.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/vector_io.hpp>

#include <algorithm>

namespace halograph {
namespace detail {
namespace {

CoarseOperator operator_below(const Level& level, const Transfer& transfer,
                              const MultigridOptions& options) {
  const bool on_gpu = level.lattice().context().backend() == Backend::cuda;
  CoarseOptions coarse = level.m().coarse_options();
  coarse.n = transfer.coarse_shape().n;
  coarse.precision = Precision::f32;
  coarse.links = options.links.value_or(on_gpu ? Precision::i16 : Precision::f32);
  if (is_fixed(*coarse.links)) { // halos need be no more exact than those
    coarse.halo = std::max(coarse.halo.value_or(Precision::f32), Precision::i16);
  }
  return {transfer.coarse_lattice(), coarse};
}

/// To what the coarse correction leaves of noise, and then of that after smoothing. The second has
/// the modes that the cycle is slowest on.
void fit_smoother(const Level& level, const LevelBelow& below) {
  if (!below.smoother) {
    return;
  }
  const VectorBlock vectors(level.lattice(), level.shape(1), 3);
  const Vector r = vectors[0];
  fill(r, Source::random(0));
  Program correct(level.lattice().context());
  Cycle(level, {&below, 1}).record_correction(correct, vectors[1], r, vectors[2]);
  level.a().record(correct, vectors[2], vectors[1]);
  record_axpy(correct, -1, vectors[2], r);
  below.smoother->fit(r, 2, [&] { correct.launch(); });
}

} // namespace

MultigridState::MultigridState(std::shared_ptr<const Coarsenable> m,
                               std::shared_ptr<const Coarsenable> single,
                               const std::vector<Coarsening>& plan, const MultigridOptions& options)
    : m_(std::move(m)), fine_(std::move(single), smooths_in_half(m_->full().lattice(), options)) {
  below_.reserve(plan.size()); // so that a level stays where it is while the next is made
  std::optional<Vector> vectors;
  while (below_.size() < plan.size()) {
    vectors = add_level(plan, options, vectors);
  }
}

void MultigridState::update() {
  for (std::size_t i = 0; i < below_.size(); ++i) {
    above(i).m().coarsen(below_[i].parts.coarse, below_[i].parts.transfer);
  }
  for (std::size_t i = 0; i < below_.size(); ++i) {
    fit_smoother(above(i), below_[i]);
  }
}

Solver MultigridState::solver(SolverOptions options) const {
  require(options.method == Method::gcr && options.preconditioner == nullptr &&
              !options.domain_local,
          "multigrid sets the method and the preconditioner itself, and is not domain-local");
  const Cycle cycle(fine_, below_);
  options.preconditioner = &cycle;
  return {m_->full(), fine_.a(), options};
}

std::vector<double> MultigridState::coarse_seconds() const {
  std::vector<double> seconds;
  for (const LevelBelow& level : below_) {
    StopwatchState state{};
    level.stopwatch.read(std::span(&state, 1));
    seconds.push_back(1e-9 * static_cast<double>(state.total));
  }
  return seconds;
}

Vector MultigridState::add_level(const std::vector<Coarsening>& plan,
                                 const MultigridOptions& options,
                                 const std::optional<Vector>& inherited) {
  const std::size_t index = below_.size();
  const Coarsening& chosen = plan[index];
  const Level& level = above(index);
  const auto announce = [&](int pass) {
    if (options.progress) {
      options.progress({static_cast<int>(index) + 1, pass, chosen.setup_passes});
    }
  };

  announce(1);
  NearNullVectors near_null(level, chosen.vectors, options.seed);
  if (inherited) {
    near_null.inherit(*inherited, below_.back().parts.transfer);
  }
  near_null.relax();
  Vector vectors = near_null.completed();
  const Transfer transfer(vectors, chosen.block);
  CoarseLevel made{chosen, transfer, operator_below(level, transfer, options)};
  level.m().coarsen(made.coarse, made.transfer);

  LevelBelow trial{
      made, Level(coarsenable(made.coarse)), level.polynomial(chosen.smoothing_steps), {}};
  trial.parts.coarsening.max_iterations = plan.back().max_iterations;
  if (trial.smoother && chosen.setup_passes > 1) {
    const Vector noise(level.lattice(), level.shape(1));
    fill(noise, Source::random(0));
    trial.smoother->fit(noise);
  }
  for (int pass = 2; pass <= chosen.setup_passes; ++pass) {
    announce(pass);
    near_null.iterate(Cycle(level, {&trial, 1}));
    vectors = near_null.completed();
    made.transfer.set_vectors(vectors);
    level.m().coarsen(made.coarse, made.transfer);
  }
  fit_smoother(level, trial);
  if (level.is_in_half()) {
    Internals::of(transfer).keep_halves();
  }
  Buffer stopwatch;
  fine_.lattice().context().collectively(
      [&] { stopwatch = buffer_for(fine_.lattice(), 0, sizeof(StopwatchState)); });
  below_.push_back({made, trial.level, trial.smoother, stopwatch});
  coarse_levels_.push_back(made);
  return vectors;
}

} // namespace detail

Multigrid::Multigrid(const WilsonOperator& d, const MultigridOptions& options) {
  const std::vector<Coarsening> plan = detail::plan_coarsenings(d.lattice(), d.shape().n, options);
  const auto outer = detail::coarsenable(d); // which may refuse, before the f32 copy is made
  state_ = std::make_shared<detail::MultigridState>(outer, detail::coarsenable(d.in_f32()), plan,
                                                    options);
}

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
