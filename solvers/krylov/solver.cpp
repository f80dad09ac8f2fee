#include "solvers/krylov/krylov_solver.hpp"

namespace halograph {

std::string_view to_string(SolveStatus status) {
  switch (status) {
  case SolveStatus::converged: return "converged";
  case SolveStatus::completed: return "completed";
  case SolveStatus::iteration_limit: return "iteration limit";
  case SolveStatus::stagnated: return "stagnated";
  case SolveStatus::breakdown: return "breakdown";
  case SolveStatus::not_finite: return "not finite";
  case SolveStatus::singular: return "singular";
  case SolveStatus::underflow: return "underflow";
  }
  return "unknown";
}

Solver::Solver(const LinearOperator& a, const SolverOptions& options) : Solver(a, a, options) {}

Solver::Solver(const LinearOperator& a, const LinearOperator& inner, const SolverOptions& options)
    : state_(detail::krylov_solver(a, inner, options)) {}

Solver::Solver(std::shared_ptr<detail::SolverState> state) : state_(std::move(state)) {}

const Lattice& Solver::lattice() const {
  return state_->like().lattice();
}

VectorShape Solver::shape() const {
  return state_->like().shape();
}

void Solver::set_tolerance(double tolerance) {
  state_->set_tolerance(tolerance);
}

SolveReport Solver::solve(const Vector& x, const Vector& b) const {
  return state_->solve(x, b);
}

void Solver::record(Program& program, const Vector& x, const Vector& b) const {
  state_->record(program, x, b, false);
}

SolveReport Solver::report() const {
  return state_->report({0, shape().sources});
}

std::vector<SolveReport> Solver::reports() const {
  std::vector<SolveReport> all(static_cast<std::size_t>(shape().sources));
  for (std::int64_t source = 0; SolveReport & each : all) {
    each = state_->report({source, source + 1});
    ++source;
  }
  return all;
}

} // namespace halograph
