#include "solvers/multigrid/level.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/geometry.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "operators/transfer/transfer_state.hpp"

namespace halograph::detail {

Level::Level(std::shared_ptr<const Coarsenable> m, bool in_half, bool dagger)
    : m_(std::move(m)), dagger_(dagger),
      schur_(has_even_extents(lattice().extents()) ? std::optional(m_->schur({}, dagger))
                                                   : std::nullopt),
      half_(schur_ && in_half ? m_->half_schur(dagger) : std::nullopt),
      a_(schur_ ? hold_own(*schur_) : hold_own(m_->full(), dagger)),
      deflation_(std::make_shared<Deflation>(a_)), inverse_(std::make_shared<DenseInverse>(a_)) {}

std::optional<PolynomialSmoother>
Level::shared(const std::optional<PolynomialSmoother>& other) const {
  return other && schur_ ? std::optional(other->of(*schur_, half_)) : std::nullopt;
}

std::optional<PolynomialSmoother> Level::polynomial(int steps) const {
  if (!schur_ || !m_->takes_polynomials()) {
    return std::nullopt;
  }
  return PolynomialSmoother(*schur_, half_, steps);
}

VectorShape Level::shape(int sources) const {
  VectorShape shape = a().shape();
  shape.sources = sources;
  return shape;
}

Vector Level::record_unscaled(Program& program, const Vector& spare, const Vector& r) const {
  if (!schur_) {
    return r;
  }
  even_odd_form_of(*schur_)->record_unscaled(program, spare, r);
  return spare;
}

void Level::record_solve(Program& program, const SolverOptions& options, const Vector& x,
                         const Vector& b) const {
  if (!schur_) {
    record_solve_of_a(program, options, x, b);
    return;
  }
  const Vector reduced(lattice(), shape(options.sources));
  schur_->record_prepare(program, reduced, b);
  record_solve_of_a(program, options, x.view(Parity::even), reduced);
  schur_->record_reconstruct(program, x, b);
}

void Level::record_solve_of_a(Program& program, const SolverOptions& options, const Vector& x,
                              const Vector& b) const {
  const auto iterate = [=, level = *this](Program& into) {
    record_rough_solve(into, level.a(), options, x, b, &level.deflation());
  };
  if (options.preconditioner != nullptr) { // which is gone by the time of a revision
    iterate(program);
  } else {
    inverse_->record(program, x, b, iterate);
  }
}

void Level::record_completion(Program& program, const Vector& x) const {
  if (schur_) {
    even_odd_form_of(*schur_)->record_completion(program, x);
  }
}

void set_diagonals(const LevelBelow& level, const Diagonal& diagonal) {
  set_diagonal(level.parts.coarse, diagonal);
  if (level.gathered) {
    set_diagonal(level.gathered->whole, diagonal);
  }
}

std::vector<LevelBelow> untimed(std::span<const LevelBelow> given) {
  std::vector levels(given.begin(), given.end());
  for (LevelBelow& level : levels) {
    level.stopwatch = {};
  }
  return levels;
}

SolverOptions options_for(const Coarsening& work, int sources) {
  constexpr int most_basis = 16;
  return {.tolerance = work.tolerance,
          .max_iterations = work.max_iterations,
          .basis = std::min(work.max_iterations, most_basis),
          .sources = sources};
}

void Cycle::record(Program& program, const Vector& out, const Vector& in) const {
  const Vector spare(lattice(), in.shape());
  record_correction(program, out, in, spare);
  if (const auto& smoother = below_[0].smoother) {
    smoother->record(program, out, in, spare);
  } else {
    record_ca_gcr(program, out, in, spare);
  }
}

void Cycle::record_in(const Run& run, const Vector& z, const Vector& spare) const {
  record_correction(run.program, z, run.r, spare);
  if (const auto& smoother = below_[0].smoother) {
    smoother->record(run, z, spare);
  } else {
    record_ca_gcr(run.program, z, run.r, spare);
  }
}

void Cycle::record_ca_gcr(Program& program, const Vector& x, const Vector& b,
                          const Vector& spare) const {
  const int steps = below_[0].parts.coarsening.smoothing_steps;
  record_smoothing(program, level_->a(), steps, x, b, spare, {lattice(), x.shape(), steps});
}

void Cycle::record_correction(Program& program, const Vector& x, const Vector& b,
                              const Vector& spare) const {
  const auto& [parts, coarse, smoother, vectors, stopwatch, gathered] = below_[0];
  const TransferState& transfer = Internals::of(parts.transfer);
  const VectorShape shape = transfer.coarse_shape(x.shape().sources);
  const Vector source(transfer.coarse_lattice(), shape);
  const Vector solution(transfer.coarse_lattice(), shape);
  const Cycle next(coarse, below_.subspan(1));
  SolverOptions options = options_for(parts.coarsening, shape.sources);
  options.preconditioner = below_.size() > 1 ? &next : nullptr;

  transfer.record_rough_restrict(program, source, level_->record_unscaled(program, spare, b));
  if (stopwatch) {
    program.add(stopwatch_codelet(stopwatch, false, source.buffers()[0]));
  }
  if (gathered) {
    const std::array whole{Vector(coarse.lattice(), shape), Vector(coarse.lattice(), shape)};
    gathered->agglomeration.record_gather(program, whole[0], source);
    coarse.record_solve(program, options, whole[1], whole[0]);
    gathered->agglomeration.record_scatter(program, solution, whole[1]);
  } else {
    coarse.record_solve(program, options, solution, source);
  }
  if (stopwatch) {
    program.add(stopwatch_codelet(stopwatch, true, solution.buffers()[0]));
  }
  transfer.record_rough_prolong(program, x, solution);
  level_->record_confine(program, x);
}

} // namespace halograph::detail
