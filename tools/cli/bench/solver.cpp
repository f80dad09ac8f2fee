#include "bench/bench.hpp"
#include "coarse/solve.hpp"

#include <solvers.hpp>

#include <cmath>

namespace halograph::cli {
namespace {

/// A step gains about 7%.
void make_system(CoarseOperator& m, const BenchSolver& command) {
  make_hard(m, command.symmetric, command.symmetric ? 40 : 0.93);
}

/// The gap between the true residuals of one source of `x` and of the reference's GCR after as many
/// steps, over |b|. In exact arithmetic CA-GCR takes the same steps. The reference's own operator
/// would need minutes, so it is given the library's in f64, which `bench schur` checks against it.
double residual_gap(const Vector& x, const Vector& b, int which, const BenchSolver& command) {
  const Lattice& lattice = x.lattice();
  CoarseOperator m(lattice, {.n = command.n});
  make_system(m, command);
  const SchurOperator schur(m);
  const Vector source(lattice, m.shape());
  const Vector solution(lattice, m.shape());
  const Vector image(lattice, m.shape());
  const Vector half = solution.view(Parity::even);
  const Vector half_image = image.view(Parity::even);
  const auto residual = [&] {
    m.apply(image, solution);
    axpy(-1, source, image);
    return norm(image) / norm(source);
  };
  copy_source(source, 0, b, which);
  copy_source(solution, 0, x, which);
  const double ours = residual();

  const auto apply = [&](const reference::Values& in) {
    fill(half, Source::memory(in));
    schur.apply(half_image, half);
    return local_values(half_image);
  };
  const auto dot = [&](const auto& u, const auto& v) {
    return over_ranks(lattice.context(), reference::dot(u, v));
  };
  schur.prepare(half_image, source);
  const reference::Values plain =
      reference::gcr(apply, local_values(half_image), command.basis, command.iterations, dot);
  fill(half, Source::memory(plain));
  schur.reconstruct(solution, source);
  return std::abs(ours - residual());
}

} // namespace

ExitStatus run(const BenchSolver& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  CoarseOperator m(lattice, operator_options(command.common, command.n));
  make_system(m, command);
  const Vector b = random_vector(lattice, m.shape(), command.sources, 3);
  const Vector x(lattice, b.shape());
  const VectorShape half = x.view(Parity::even).shape();

  // A first solve finds a tolerance that the last step is the first to meet. The timed one is left
  // to stop by its own test, unless steps gain too little for such a tolerance to exist, or
  // there are several sources.
  const int steps = command.iterations;
  const auto solver_for = [&](double tolerance, int max_iterations) {
    return Solver(m, SchurOperator(m),
                  {.method = command.method,
                   .tolerance = tolerance,
                   .max_iterations = max_iterations,
                   .basis = command.basis,
                   .sources = command.sources});
  };
  Solver solver = solver_for(0, steps);
  const std::vector<double> history = solver.solve(x, b).history;
  if (std::ssize(history) <= steps) {
    throw InvalidArgument("--iterations: this system can be taken no further after " +
                          std::to_string(history.size() - 1));
  }
  if (command.sources == 1) {
    const Solver stopping = solver_for(std::sqrt(history[steps - 1] * history[steps]), 2 * steps);
    solver = stopping.solve(x, b).iterations == steps ? stopping : solver;
  }
  SolveReport result;
  const double seconds = seconds_per_call(context, [&] { result = solver.solve(x, b); });

  Json report = describe(m, half);
  report["graph_launches"] = timed_solve(solver, x, b).graph_launches;
  double error = residual_gap(x, b, command.sources - 1, command);
  if (command.sources > 1) {
    error = worse(error, residual_gap(x, b, 0, command));
  }
  report["microseconds"] = seconds * 1e6 / steps;
  report["error"] = error;
  report["fingerprint"] = fingerprint(x);
  report["iterations"] = result.iterations;
  report["status"] = to_string(result.status);
  report["true_residual"] = result.true_residual;
  print(context, command.common, report,
        summary(m, half) + "\n" + rounded(seconds * 1e6 / steps) + " us a step, error " +
            rounded(error) + "\n" + std::string(to_string(result.status)) + " after " +
            std::to_string(steps) + " steps, at a true residual of " +
            rounded(result.true_residual));
  // Fixed-point links are those of a slightly other system, and x magnifies the difference.
  const bool rounded_links = m.options().links > Precision::f32;
  const double magnification = rounded_links ? std::max(1.0, norms(x)[0] / norms(b)[0]) : 1;
  require_right(error, std::max(error_bound(m.options()) * magnification, 1e-10));
  return success;
}

} // namespace halograph::cli
