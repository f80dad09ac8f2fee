#include "solvers/multigrid/level.hpp"

#include "codelets/timing/stopwatch.hpp"
#include "fields/geometry/geometry.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "solvers/krylov/methods.hpp"

#include <halograph/operators/blas.hpp>

namespace halograph::detail {

Level::Level(std::shared_ptr<const Coarsenable> m) : m_(std::move(m)) {
  if (has_even_extents(lattice().extents())) {
    schur_ = m_->schur();
  }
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
    record_rough_solve(program, a(), options, x, b);
    return;
  }
  const Vector reduced(lattice(), shape(options.sources));
  schur_->record_prepare(program, reduced, b);
  record_rough_solve(program, *schur_, options, x.view(Parity::even), reduced);
  schur_->record_reconstruct(program, x, b);
}

void Level::record_completion(Program& program, const Vector& x) const {
  if (schur_) {
    even_odd_form_of(*schur_)->record_completion(program, x);
  }
}

VectorShape Cycle::shape() const {
  VectorShape shape = level_->shape(1);
  shape.precision = given_;
  return shape;
}

void Cycle::record(Program& program, const Vector& out, const Vector& in) const {
  const VectorShape own = level_->shape(in.shape().sources);
  const bool converts = given_ != own.precision;
  const Vector b = converts ? Vector(lattice(), own) : in;
  const Vector x = converts ? Vector(lattice(), own) : out;
  const Vector spare(lattice(), own);
  if (converts) {
    record_copy(program, b, in);
  }
  record_correction(program, x, level_->record_unscaled(program, spare, b));
  record_smoothing(program, level_->a(), below_[0].parts.coarsening.smoothing_steps, x, b, spare);
  if (converts) {
    record_copy(program, out, x);
  }
}

void Cycle::record_correction(Program& program, const Vector& x, const Vector& residual) const {
  const auto& [parts, coarse, stopwatch] = below_[0];
  VectorShape shape = parts.transfer.coarse_shape();
  shape.sources = x.shape().sources;
  const Vector source(coarse.lattice(), shape);
  const Vector solution(coarse.lattice(), shape);
  const Cycle next(coarse, below_.subspan(1));
  constexpr int most_basis = 16;
  const SolverOptions options{.tolerance = parts.coarsening.tolerance,
                              .max_iterations = parts.coarsening.max_iterations,
                              .basis = std::min(parts.coarsening.max_iterations, most_basis),
                              .preconditioner = below_.size() > 1 ? &next : nullptr,
                              .sources = shape.sources};

  parts.transfer.record_restrict(program, source, residual);
  if (stopwatch) {
    program.add(stopwatch_codelet(stopwatch, false, source.buffers()[0]));
  }
  coarse.record_solve(program, options, solution, source);
  if (stopwatch) {
    program.add(stopwatch_codelet(stopwatch, true, solution.buffers()[0]));
  }
  parts.transfer.record_prolong(program, x, solution);
}

} // namespace halograph::detail
