#pragma once

#include <halograph/graph/codelet.hpp>
#include <halograph/solvers/solver.hpp>

namespace halograph::detail {

/// What a `Solver` refers to.
class SolverState {
public:
  SolverState() = default;
  SolverState(const SolverState&) = delete;
  SolverState& operator=(const SolverState&) = delete;
  virtual ~SolverState() = default;

  /// A vector with the lattice and shape of those that it takes.
  [[nodiscard]] virtual const Vector& like() const = 0;

  virtual void set_tolerance(double tolerance) = 0;

  /// Waits for it.
  virtual SolveReport solve(const Vector& x, const Vector& b) = 0;

  /// Without `true_residual`, fixed steps end on their estimate.
  virtual void record(Program& program, const Vector& x, const Vector& b, bool true_residual) = 0;

  /// Of the worst of those sources.
  [[nodiscard]] virtual SolveReport report(Range sources) const = 0;
};

} // namespace halograph::detail
