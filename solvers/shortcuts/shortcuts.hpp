#pragma once

// What an operator that is solved with many times repays: its inverse, or its low modes.

#include "solvers/krylov/methods.hpp"
#include "solvers/shortcuts/deflation.hpp"
#include "solvers/shortcuts/dense_inverse.hpp"

namespace halograph::detail {

/// Those that a `Solver`'s options ask for.
class Shortcuts {
public:
  /// For iterating with `a`. Throws for options that do not go with them.
  Shortcuts(const LinearOperator& a, const SolverOptions& options);

  /// With the inverse as the preconditioner, which lives as long as this does.
  [[nodiscard]] SolverOptions completed(SolverOptions options) const;

  /// Computes them. A singular clover term is left for a solve to report.
  void prepare() const;

  void record(const Run& run, void (*method)(const Run&)) const;

  [[nodiscard]] bool fell_back() const { return inverse_ && !inverse_->exists(); }

private:
  std::shared_ptr<Deflation> deflation_;
  std::shared_ptr<DenseInverse> inverse_;
  std::unique_ptr<LinearOperator> preconditioner_;
};

} // namespace halograph::detail
