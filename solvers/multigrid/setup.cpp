#include "solvers/multigrid/setup.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/program/run_once.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/multigrid/near_null.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/vector_io.hpp>

#include <algorithm>

namespace halograph::detail {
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

/// The vectors that `below` was made from, which its transfer keeps exactly.
Vector restricted(const Vector& vectors, const LevelBelow& below) {
  const TransferState& transfer = Internals::of(below.parts.transfer);
  const Vector part(transfer.coarse_lattice(), transfer.coarse_shape(vectors.shape().sources));
  const Vector whole = below.gathered ? Vector(below.level.lattice(), part.shape()) : part;
  start_once(part.lattice().context(), [&](Program& program) {
    transfer.record_restrict(program, part, vectors);
    if (below.gathered) {
      below.gathered->agglomeration.record_gather(program, whole, part);
    }
  });
  return whole;
}

/// Moves the solves of a level to a copy of it on every rank.
void gather(LevelBelow& level) {
  const CoarseOperator& m = level.parts.coarse;
  const Agglomeration agglomeration(m.lattice());
  CoarseOperator whole(agglomeration.whole(), m.options());
  agglomeration.gather_links(whole, m);
  level.level = Level(coarsenable(whole));
  level.gathered = {agglomeration, whole};
}

/// Adapts the next level as if it were the last: each pass improves the vectors with the two-level
/// cycle that they make. It takes those of the level before, and gives its own.
Vector add_level(std::vector<LevelBelow>& below, const Level& level, const MultigridPlan& plan,
                 const MultigridOptions& options, const std::optional<Vector>& inherited) {
  const std::size_t index = below.size();
  const Coarsening& chosen = plan.levels[index];
  const auto announce = [&](int pass) {
    if (options.progress) {
      options.progress({static_cast<int>(index) + 1, pass, chosen.setup_passes});
    }
  };

  announce(1);
  NearNullVectors near_null(level, chosen.vectors, options.seed);
  if (inherited) {
    near_null.inherit(restricted(*inherited, below.back()));
  } else {
    near_null.relax();
  }
  Vector vectors = near_null.completed();
  const Transfer transfer(vectors, chosen.block);
  CoarseLevel made{chosen, transfer, operator_below(level, transfer, options)};
  level.m().coarsen(made.coarse, made.transfer);

  LevelBelow trial{
      made, Level(coarsenable(made.coarse)), level.polynomial(chosen.smoothing_steps), {}};
  trial.parts.coarsening.max_iterations = plan.levels.back().max_iterations;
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
  trial.parts = made; // with its own number of iterations
  fit_smoother(level, trial);
  if (level.is_in_half()) {
    Internals::of(transfer).keep_halves();
  }
  level.lattice().context().collectively(
      [&] { trial.stopwatch = buffer_for(level.lattice(), 0, sizeof(StopwatchState)); });
  below.push_back(trial);
  if (index == plan.gathered) {
    gather(below.back());
  }
  return vectors;
}

} // namespace

std::vector<LevelBelow> set_up_levels(const Level& fine, const MultigridPlan& plan,
                                      const MultigridOptions& options) {
  std::vector<LevelBelow> below;
  below.reserve(plan.levels.size()); // so that a level stays where it is while the next is made
  std::optional<Vector> vectors;
  while (below.size() < plan.levels.size()) {
    vectors = add_level(below, below.empty() ? fine : below.back().level, plan, options, vectors);
  }
  return below;
}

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

} // namespace halograph::detail
