#pragma once

// A Krylov method is a file here, with its recurrence, and one in codelets/krylov/, with its
// scalars and kernels. `method_for` lists them.

#include "fields/storage/workspace.hpp"
#include "solvers/krylov/krylov_scalars.hpp"

namespace halograph::detail {

class Deflation;

/// One run of a method: it solves A x = r from x = 0, until `scalars` say that it has ended.
struct Run {
  Program& program;
  const LinearOperator& a;
  const SolverOptions& options;
  const KrylovScalars& scalars;
  Vector x;
  Vector r;
  Workspace* idle = nullptr; ///< for a method whose vectors need not start as zeros
  Deflation* deflation = nullptr;
};

/// Takes out of an image of A what the run's deflation has a solution for, if there is one.
void record_projection(const Run& run, const Vector& image);

/// out = `a` in, or its adjoint, where nothing reads `out` once the run has ended. So the codelets
/// of a caller's operator leave the loop free to be unrolled.
void record_in_step(Program& program, const LinearOperator& a, const Vector& out, const Vector& in,
                    bool dagger = false);

/// out = A in, and then the projection.
void record_image(const Run& run, const Vector& out, const Vector& in);

/// Vectors like the run's own.
inline VectorBlock new_vectors(const Run& run, int count) {
  return run.idle != nullptr ? run.idle->take(count)
                             : VectorBlock(run.r.lattice(), run.r.shape(), count);
}

inline Vector new_vector(const Run& run) {
  return new_vectors(run, 1)[0];
}

/// A preconditioner that GCR shows its run to.
class RunPreconditioner : public LinearOperator {
public:
  /// z = K r. It may use `spare`.
  virtual void record_in(const Run& run, const Vector& z, const Vector& spare) const = 0;

  /// Of the modes that it does not reduce.
  [[nodiscard]] virtual Deflation& deflation() const = 0;
};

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

/// Solves A x = r by GCR, until its own residual meets the tolerance. `r` is lost.
void record_rough_solve(Program& program, const LinearOperator& a, const SolverOptions& options,
                        const Vector& x, const Vector& r, Deflation* deflation = nullptr);

/// Improves x for A x = b by `steps` of CA-GCR, which applies A once more than that. It restarts
/// whenever `powers` are used up, and so with one of them is MR.
void record_smoothing(Program& program, const LinearOperator& a, int steps, const Vector& x,
                      const Vector& b, const Vector& spare, const VectorBlock& powers);

} // namespace halograph::detail
