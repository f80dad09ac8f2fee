#pragma once

#include <halograph/operators/linear_operator.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace halograph {
namespace detail {
class SolverState;
}

enum class Method {
  gcr,      ///< restarted and flexible
  ca_gcr,   ///< GCR on a basis of powers, with one reduction a cycle
  bicgstab, ///< a step applies the operator twice
  mr,       ///< minimal residual
  cg,       ///< for a Hermitian, positive operator
  cgnr,     ///< CG on A^+ A x = A^+ b, with the tolerance on b - A x
  /// GCR with the dense inverse as its preconditioner, so a step or two: for one of the library's
  /// operators with up to 16384 rows on a GPU, and 8192 on CPUs. The solver makes the inverse, and
  /// again after each change. If the operator is too near singular for that, it is plain GCR.
  direct
};

enum class SolveStatus {
  converged, ///< which includes b = 0, with x = 0 and no iteration
  completed, ///< the fixed number of steps was taken
  iteration_limit,
  stagnated,  ///< a residual has all but stopped falling, as at the limit of the precision
  breakdown,  ///< the method could take no step, even after a restart
  not_finite, ///< b, the initial guess or the solution holds an infinity or a NaN
  singular,   ///< even-odd work needs a clover term's inverse, and there is none
  underflow   ///< the solution is too small for the precision of x
};

std::string_view to_string(SolveStatus status);

/// Residuals are |b - A x| / |b|.
struct SolveReport {
  SolveStatus status = SolveStatus::converged;
  int iterations = 0;
  double true_residual = 0; ///< of the x that is returned; infinite where it has none
  /// The residual after 0, 1, 2, ... steps, for up to 65536, or 2^20 among all sources and
  /// domain-local blocks. The first and the last are true ones, and the others mostly estimates.
  std::vector<double> history = {};
  std::optional<Extents> singular_site = {};
  /// These two are measured if either has a tolerance, and x is an iterate.
  std::vector<double> slice_residuals = {};
  double heavy_quark_residual = 0;
  bool fell_back = false; ///< `Method::direct` had no inverse
};

struct SolveProgress {
  int iterations = 0;
  double residual = 0; ///< as in the history; the largest of the sources that are not done
};

struct SolverOptions {
  Method method = Method::gcr;
  double tolerance = 1e-10; ///< for the true residual
  int max_iterations = 10000;
  /// Takes so many steps in place of the two above, as a smoother does; fewer only if the residual
  /// reaches rounding error.
  std::optional<int> fixed_steps = {};
  int basis = 16;        ///< steps between restarts: up to 256 for GCR, and 32 for CA-GCR
  double relaxation = 1; ///< of MR's steps, between 0 and 2
  /// Starts from the x that is given, and not from 0.
  bool initial_guess = false;
  /// Each domain solves its own block, with its own scalars, as in Schwarz preconditioning. The
  /// library's operators then drop their hops between domains, and a report is of the rank's worst.
  bool domain_local = false;
  /// For GCR: gives an approximate solution for a residual, and may be another `Solver`. It has the
  /// shape of the operator that is iterated with, and is needed only during construction.
  const LinearOperator* preconditioner = nullptr;
  /// Called now and then while `solve` waits; not at the same steps on every rank. If it throws,
  /// the solve ends within a few dozen steps, and throws that; on other ranks it throws `Error`,
  /// unless it had ended by then. The report is void, but the solver can be used again.
  std::function<void(const SolveProgress&)> progress = {};
  /// Of the vectors that it takes. Each has its own scalars, and stops by its own test.
  int sources = 1;
  /// Further rules, for an x that falls by many orders of magnitude; 0 turns one off. The first is
  /// for each time slice's (|r_t| / |x_t|) (|x| / |b|), where r = b - A x. The second is for the
  /// root of the mean over sites of |r|^2 / |x|^2.
  double slice_tolerance = 0;
  double heavy_quark_tolerance = 0;
  /// Takes so many low modes out of the iteration: up to 256, or half the rows. The solver finds
  /// them when it is made, keeps them through changes of kappa and the masses, and improves them
  /// for new links. It is for the library's operators, and any method but CG.
  int deflate = 0;
};

/// A Krylov method, recorded once with its operators. On one GPU with no halos, a whole solve is
/// one launch of one CUDA graph.
///
/// It follows later changes to the operators' links, kappa and twisted mass. Copies refer to the
/// same solver.
class Solver final : public LinearOperator {
public:
  explicit Solver(const LinearOperator& a, const SolverOptions& options = {});

  /// Iterates with `inner`, and corrects with `a`, for which the tolerance holds. `inner` is a
  /// cheaper version of `a`, perhaps of lower precision, or a `SchurOperator` of `a` or of such a
  /// version: `Solver(m, SchurOperator(m))` solves for `m` with even-odd preconditioning.
  Solver(const LinearOperator& a, const LinearOperator& inner, const SolverOptions& options = {});

  [[nodiscard]] const Lattice& lattice() const override;
  [[nodiscard]] VectorShape shape() const override;

  void set_tolerance(double tolerance);

  /// Solves A x = b. Whatever the status, x is the last iterate. It may be b. Of several sources,
  /// the report is of the worst by status, and then by residual.
  SolveReport solve(const Vector& x, const Vector& b) const; // NOLINT(*-use-nodiscard)

  /// Records a solve in a program of the caller's. With `fixed_steps` it saves the application
  /// that the last true residual would take, and the report has the estimate instead.
  void record(Program& program, const Vector& x, const Vector& b) const override;

  /// Waits for the context's work, and gives the report of the latest solve.
  [[nodiscard]] SolveReport report() const;

  /// The same for each source.
  [[nodiscard]] std::vector<SolveReport> reports() const;

private:
  friend struct detail::Internals;
  explicit Solver(std::shared_ptr<detail::SolverState> state);

  std::shared_ptr<detail::SolverState> state_;
};

} // namespace halograph
