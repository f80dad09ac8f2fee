#pragma once

#include <halograph/operators/linear_operator.hpp>

#include <functional>
#include <memory>
#include <string_view>

namespace halograph {
namespace detail {
class GcrSolver;
}

enum class SolveStatus {
  converged,
  iteration_limit,
  stagnated, ///< restarts no longer lower the residual, as below the precision's reach
  breakdown  ///< the operator took the residual to zero, or to values that are not finite
};

std::string_view to_string(SolveStatus status);

struct SolveProgress {
  int iterations = 0;
  double true_residual = 0; ///< |b - A x| / |b|
};

struct SolveReport {
  SolveStatus status = SolveStatus::converged;
  int iterations = 0;
  double true_residual = 0; ///< |b - A x| / |b| for the x that is returned; 0 if b is 0
};

struct GcrOptions {
  double tolerance = 1e-10; ///< for the true residual
  int basis = 16;           ///< steps between restarts, from 1 to 256
  int max_iterations = 10000;
  /// Called on every rank at each restart.
  std::function<void(const SolveProgress&)> progress = {};
};

/// Restarted generalised conjugate residuals. A cycle between restarts is one program.
///
/// It holds 2 `basis` + 4 vectors. A later change to the operator's links or kappa is followed.
class Gcr {
public:
  explicit Gcr(const LinearOperator& a, const GcrOptions& options = {});

  /// Iterates with `inner`, a cheaper approximation of `a`, perhaps of lower precision. Restarts
  /// take the residual with `a`, so the tolerance holds for `a`.
  Gcr(const LinearOperator& a, const LinearOperator& inner, const GcrOptions& options = {});

  Gcr(Gcr&& other) noexcept;
  Gcr& operator=(Gcr&& other) noexcept;
  ~Gcr();

  /// Solves A x = b from x = 0. Whatever the status, x is the last iterate. It may be b.
  SolveReport solve(const Vector& x, const Vector& b);

private:
  std::unique_ptr<detail::GcrSolver> state_;
};

} // namespace halograph
