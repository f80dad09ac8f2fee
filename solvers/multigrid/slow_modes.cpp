#include "solvers/multigrid/slow_modes.hpp"

#include "graph/program/run_once.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/vector_io.hpp>

namespace halograph::detail {
namespace {

constexpr int powers = 3; ///< of the last level's inverse, on noise

/// Gives its norm before. What has none stays as it is.
double normalise(const Vector& v) {
  const double size = norm(v);
  scale(std::isnormal(size) ? 1 / size : 1, v);
  return size;
}

/// A vector of the first coarse level that is mostly the lowest modes of the last.
Vector low_mode(std::span<const LevelBelow> below) {
  const LevelBelow& last = below.back();
  const VectorShape shape = last.parts.transfer.coarse_shape();
  Vector v(last.level.lattice(), shape);
  const Vector solution(v.lattice(), shape);
  Program invert(v.lattice().context());
  last.level.record_solve(invert, options_for(last.parts.coarsening, 1), solution, v);
  record_copy(invert, v, solution);
  fill(v, Source::random(0));
  for (int power = 0; power < powers; ++power) {
    invert.launch();
    normalise(v);
  }
  for (std::size_t i = below.size(); i-- > 0;) {
    if (const std::optional<Gathered>& gathered = below[i].gathered) {
      const Vector part(below[i].parts.coarse.lattice(), v.shape());
      run_once(v.lattice().context(),
               [&](Program& program) { gathered->agglomeration.record_scatter(program, part, v); });
      v = part;
    }
    if (i > 0) {
      const Vector above(below[i - 1].level.lattice(), below[i - 1].parts.transfer.coarse_shape());
      below[i].parts.transfer.prolong_to(above, v);
      v = above;
    }
  }
  return v;
}

} // namespace

int coarsest_steps(const LevelBelow& last) {
  const Level& level = last.level;
  const Solver solver(level.a(), options_for(last.parts.coarsening, 1));
  const Vector v(level.lattice(), level.shape(1));
  fill(v, Source::random(0));
  int steps = 0;
  for (int power = 0; power < powers; ++power) {
    steps = std::max(steps, solver.solve(v, v).iterations);
  }
  return steps;
}

bool cycle_converges(const Level& level, std::span<const LevelBelow> below) {
  const VectorBlock vectors(level.lattice(), level.shape(1), 3);
  const Vector r = vectors[0];
  below[0].parts.transfer.prolong_to(r, low_mode(below));
  normalise(r);
  Program step(level.lattice().context());
  Cycle(level, below).record(step, vectors[1], r);
  level.a().record(step, vectors[2], vectors[1]);
  record_axpy(step, -1, vectors[2], r);
  level.deflation().record_projection(step, r);
  // With a deflation, a mode that is left is only a small part of r. And the first cycle, which is
  // given those that are not left, does not count against it.
  const bool is_deflated = level.deflation().size() > 0;
  const int cycles = is_deflated ? 10 : 3;
  const double enough = is_deflated ? 5e-3 : 0.6;
  double left = 1;
  for (int i = 0; i < cycles && !(left < enough); ++i) {
    step.launch();
    const double factor = normalise(r);
    left *= is_deflated && i == 0 ? std::min(factor, 1.0) : factor;
  }
  return left < enough;
}

} // namespace halograph::detail
