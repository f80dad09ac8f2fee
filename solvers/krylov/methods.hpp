#pragma once

// A Krylov method is a file here, with its recurrence, and one in codelets/krylov/, with its
// scalars and kernels. `method_for` lists them.

#include "solvers/krylov/krylov_scalars.hpp"

namespace halograph::detail {

/// One run of a method: it solves A x = r from x = 0, until `scalars` say that it has ended.
struct Run {
  Program& program;
  const LinearOperator& a;
  const SolverOptions& options;
  const KrylovScalars& scalars;
  Vector x;
  Vector r;
};

/// A vector like the run's own.
inline Vector new_vector(const Run& run) {
  return {run.r.lattice(), run.r.shape()};
}

/// Records `step` in a loop that lasts as long as the run. A step applies A so many times.
void repeat_step(const Run& run, int applications, const std::function<void()>& step);

struct KrylovMethod {
  void (*record)(const Run&);
  MethodScalars scalars;
  int patience; ///< see `KrylovSettings`
};

/// The patience of a method whose residual may rise for long before it falls again.
constexpr int wandering_patience = 1000;

/// That of one that restarts after `basis` steps. Throws unless that is at most `most`.
int restarted_patience(int basis, int most);

// Each is for iterating with `a`, and throws for options that it cannot take.

KrylovMethod bicgstab_method();
KrylovMethod ca_gcr_method(const LinearOperator& a, const SolverOptions& options);
KrylovMethod cg_method();
KrylovMethod cgnr_method();
KrylovMethod gcr_method(const SolverOptions& options);
KrylovMethod mr_method(const SolverOptions& options);
KrylovMethod method_for(const LinearOperator& a, const SolverOptions& options);

/// For a solve for `a` that iterates with `inner`.
KrylovScalars scalars_for(const LinearOperator& a, const LinearOperator& inner,
                          const SolverOptions& options);

// Parts of a preconditioner. They spare what a `Solver` spends on copies and on true residuals.

/// Solves A x = r by GCR, until its own residual meets the tolerance. That is left in `r`.
void record_rough_solve(Program& program, const LinearOperator& a, const SolverOptions& options,
                        const Vector& x, const Vector& r);

/// Improves x for A x = b by one cycle of CA-GCR, which applies A `steps` + 1 times.
void record_smoothing(Program& program, const LinearOperator& a, int steps, const Vector& x,
                      const Vector& b, const Vector& spare);

} // namespace halograph::detail
