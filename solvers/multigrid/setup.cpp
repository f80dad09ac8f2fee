#include "solvers/multigrid/setup.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/program/run_once.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/krylov/observation.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/vector_io.hpp>

#include <algorithm>

namespace halograph::detail {
namespace {

CoarseOperator operator_below(const Level& level, const Transfer& transfer,
                              const MultigridOptions& options, double twist) {
  const bool on_gpu = level.lattice().context().backend() == Backend::cuda;
  CoarseOptions coarse = level.m().coarse_options();
  coarse.n = transfer.coarse_shape().n;
  coarse.precision = Precision::f32;
  coarse.links = options.links.value_or(on_gpu ? Precision::i16 : Precision::f32);
  if (is_fixed(*coarse.links)) { // halos need be no more exact than those
    coarse.halo = std::max(coarse.halo.value_or(Precision::f32), Precision::i16);
  }
  coarse.twisted_mass = twist;
  return {transfer.coarse_lattice(), coarse};
}

/// The vectors that `below` was made from, on the lattice that it is solved on.
Vector inherited_from(const LevelBelow& below) {
  if (!below.gathered) {
    return below.vectors;
  }
  const Vector whole(below.level.lattice(), below.vectors.shape());
  start_once(whole.lattice().context(), [&](Program& program) {
    below.gathered->agglomeration.record_gather(program, whole, below.vectors);
  });
  return whole;
}

/// Moves the solves of a level to a copy of it on every rank, or brings that up to date.
void gather(LevelBelow& level) {
  const CoarseOperator& m = level.parts.coarse;
  const bool is_new = !level.gathered;
  if (!level.gathered) {
    const Agglomeration agglomeration(m.lattice());
    level.gathered = {agglomeration, CoarseOperator(agglomeration.whole(), m.options())};
  }
  auto& [agglomeration, whole] = *level.gathered;
  agglomeration.gather_links(whole, m);
  set_diagonal(whole, {.twist = m.options().twisted_mass});
  if (is_new) {
    level.level = Level(coarsenable(whole));
  }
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
  Cycle(level, untimed({&below, 1})).record_correction(correct, vectors[1], r, vectors[2]);
  level.a().record(correct, vectors[2], vectors[1]);
  record_axpy(correct, -1, vectors[2], r);
  below.smoother->fit(r, 2, [&] { correct.launch(); });
}

} // namespace

Setup::Setup(Hierarchy& levels, const MultigridPlan& plan, const MultigridOptions& options)
    : levels_(&levels), plan_(&plan), options_(&options) {
  below().reserve(plan.levels.size()); // so that a level stays where it is while the next is made
}

void Setup::from_noise() {
  for (std::size_t index = 0; index < plan_->levels.size(); ++index) {
    set_up(index);
  }
}

void Setup::from_vectors(const std::function<VectorBlock(std::size_t, const Level&)>& given,
                         std::span<const double> polynomial) {
  for (std::size_t index = 0; index < plan_->levels.size(); ++index) {
    place(index, NearNullVectors(above(index), given(index, above(index))));
    finish(index, polynomial);
  }
}

void Setup::improve(int passes, std::optional<double> shift) {
  shift ? set_diagonal(below().front().parts.coarse, {*shift, twist_of(0)}) : coarsen(0);
  {
    NearNullVectors vectors(levels_->fine(), plan_->levels[0].vectors, options_->seed);
    vectors.inherit(near_null_vectors(levels_->fine(), below().front()));
    iterate(0, vectors, passes);
  }
  finish(0);
  for (std::size_t index = 1; index < below().size(); ++index) {
    set_up(index);
  }
}

void Setup::coarsen_again() {
  for (std::size_t index = 0; index < below().size(); ++index) {
    coarsen(index);
    finish(index);
  }
}

void Setup::shift_diagonals(double shift) {
  for (std::size_t index = 0; const LevelBelow& level : below()) {
    set_diagonals(level, {shift, twist_of(index)});
    fit_smoother(above(index++), level);
  }
}

double Setup::twist_of(std::size_t index) const {
  const Coarsening& chosen =
      index < below().size() ? below()[index].parts.coarsening : plan_->levels[index];
  return chosen.twist_factor * levels_->fine().m().diagonal().twist;
}

void Setup::announce(std::size_t index, int pass) const {
  std::exception_ptr thrown;
  try {
    if (options_->progress) {
      options_->progress({static_cast<int>(index) + 1, pass, plan_->levels[index].setup_passes});
    }
  } catch (...) {
    thrown = std::current_exception();
  }
  throw_everywhere(levels_->fine().lattice().context(), thrown);
}

void Setup::set_up(std::size_t index) {
  announce(index, 1);
  NearNullVectors vectors(above(index), plan_->levels[index].vectors, options_->seed);
  if (index > 0) {
    vectors.inherit(inherited_from(below()[index - 1]));
  } else {
    vectors.relax();
  }
  place(index, vectors);
  iterate(index, vectors, plan_->levels[index].setup_passes - 1);
  finish(index);
}

void Setup::place(std::size_t index, const NearNullVectors& vectors) {
  const Vector all = vectors.completed();
  if (index < below().size()) {
    below()[index].parts.transfer.set_vectors(all);
    coarsen(index);
  } else {
    const Level& level = above(index);
    const Coarsening& chosen = plan_->levels[index];
    const Transfer transfer(all, chosen.block);
    CoarseOperator coarse = operator_below(level, transfer, *options_, twist_of(index));
    level.m().coarsen(coarse, transfer);
    Buffer stopwatch;
    level.lattice().context().collectively(
        [&] { stopwatch = buffer_for(level.lattice(), 0, sizeof(StopwatchState)); });
    below().push_back(
        {.parts = {chosen, transfer, coarse},
         .level = Level(coarsenable(coarse)),
         .smoother = level.polynomial(chosen.smoothing_steps),
         .vectors = {coarse.lattice(), Internals::of(transfer).coarse_shape(chosen.vectors)},
         .stopwatch = stopwatch});
  }
  below()[index].parts.transfer.restrict_to(below()[index].vectors, all);
}

void Setup::coarsen(std::size_t index) {
  CoarseLevel& parts = below()[index].parts;
  above(index).m().coarsen(parts.coarse, parts.transfer);
  set_diagonal(parts.coarse, {.twist = twist_of(index)});
}

void Setup::iterate(std::size_t index, NearNullVectors& vectors, int passes) {
  const Level& level = above(index);
  const LevelBelow& made = below()[index];
  LevelBelow trial{
      made.parts, Level(coarsenable(made.parts.coarse)), made.smoother, made.vectors, {}};
  trial.parts.coarsening.max_iterations = plan_->levels.back().max_iterations;
  if (trial.smoother && passes > 0) {
    const Vector noise(level.lattice(), level.shape(1));
    fill(noise, Source::random(0));
    trial.smoother->fit(noise);
  }
  for (int pass = 0; pass < passes; ++pass) {
    announce(index, pass + 2);
    vectors.iterate(Cycle(level, {&trial, 1}));
    place(index, vectors);
  }
}

void Setup::finish(std::size_t index, std::span<const double> polynomial) {
  LevelBelow& level = below()[index];
  if (index == plan_->gathered) {
    gather(level);
  }
  if (level.smoother && std::ssize(polynomial) == level.parts.coarsening.smoothing_steps) {
    level.smoother->set_coefficients(polynomial);
  } else {
    fit_smoother(above(index), level);
  }
  if (above(index).is_in_half()) {
    Internals::of(level.parts.transfer).keep_halves();
  }
}

Vector near_null_vectors(const Level& level, const LevelBelow& below) {
  const Vector vectors(level.lattice(), level.shape(below.vectors.shape().sources));
  below.parts.transfer.prolong_to(vectors, below.vectors);
  return vectors;
}

} // namespace halograph::detail
