#pragma once

#include "solvers/krylov/krylov_scalars.hpp"

namespace halograph::detail {

/// One run of a method: from x = 0 with the residual r, until `scalars` say that it has ended.
struct Run {
  Program& program;
  const LinearOperator& a;
  const SolverOptions& options;
  const KrylovScalars& scalars;
  Vector x;
  Vector r;
};

struct MethodTraits {
  void (*record)(const Run&);
  int table_size = 0; ///< see `KrylovSettings`
  int patience = 0;   ///< likewise
};

/// Throws for options that the method cannot take.
MethodTraits traits_of(const SolverOptions& options);

/// For a solve for `a` that iterates with `inner`.
KrylovScalars scalars_for(const LinearOperator& a, const LinearOperator& inner,
                          const SolverOptions& options);

// Parts of a preconditioner. They spare what a `Solver` spends on copies and on true residuals.

/// Solves A x = r until the method's own residual meets the tolerance. That is left in `r`.
void record_rough_solve(Program& program, const LinearOperator& a, const SolverOptions& options,
                        const Vector& x, const Vector& r);

/// Improves x for A x = b by one cycle of CA-GCR, which applies A `steps` + 1 times.
void record_smoothing(Program& program, const LinearOperator& a, int steps, const Vector& x,
                      const Vector& b, const Vector& spare);

} // namespace halograph::detail
