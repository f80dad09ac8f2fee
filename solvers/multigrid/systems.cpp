// The asymmetric Schur operator of a parity has as its inverse that parity's block of M^-1, and its
// adjoint that of M^-+. The symmetric one is X^-1 times it.

#include "solvers/multigrid/systems.hpp"

#include "graph/util/text.hpp"
#include "solvers/krylov/krylov_solver.hpp"
#include "solvers/krylov/two_solves.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

class ObservedSolver final : public SolverState {
public:
  ObservedSolver(std::shared_ptr<SolverState> solver, const SystemParts& parts)
      : solver_(std::move(solver)), observe_(parts.observe) {}

  [[nodiscard]] const Vector& like() const override { return solver_->like(); }
  void set_tolerance(double tolerance) override { solver_->set_tolerance(tolerance); }
  [[nodiscard]] SolveReport report(Range sources) const override {
    return solver_->report(sources);
  }

  void record(Program& program, const Vector& x, const Vector& b, bool true_residual) override {
    solver_->record(program, x, b, true_residual);
  }

  SolveReport solve(const Vector& x, const Vector& b) override {
    SolveReport worst = solver_->solve(x, b);
    observe_(like().shape().sources, worst);
    return worst;
  }

private:
  std::shared_ptr<SolverState> solver_;
  std::function<void(int, const SolveReport&)> observe_;
};

std::optional<Lift> lift_for(const Level& fine, const MultigridSystem& system, bool dagger) {
  if (!system.schur) {
    return std::nullopt;
  }
  Lift lift;
  if (system.schur->symmetric) {
    (dagger ? lift.after : lift.before) = [&](Program& program, const Vector& out,
                                              const Vector& in) {
      std::ignore = fine.record_unscaled(program, out, in);
    };
  }
  return lift;
}

void validate_system(const Context& context, const SolverOptions& options,
                     const MultigridSystem& system) {
  const SchurOptions schur = system.schur.value_or(SchurOptions{Parity::both});
  context.require_same("systems", concat("parity ", static_cast<int>(schur.parity), ", symmetric ",
                                         schur.symmetric, ", dagger ", system.dagger, ", normal ",
                                         system.normal));
  require(options.method == Method::gcr && options.preconditioner == nullptr &&
              !options.domain_local,
          "multigrid sets the method and the preconditioner itself, and is not domain-local");
  require(options.deflate == 0, "multigrid takes deflate among its own options");
  require(schur.comm_dim == SchurOptions().comm_dim, "multigrid drops no hops between domains");
}

} // namespace

std::shared_ptr<SolverState> solver_of_system(const SystemParts& parts,
                                              const SolverOptions& options,
                                              const MultigridSystem& system) {
  validate_system(parts.m.full().lattice().context(), options, system);
  const HeldOperator plain =
      system.schur ? hold_own(parts.m.schur(*system.schur, false)) : hold_own(parts.m.full());
  const auto solver = [&](bool dagger) {
    const Hierarchy& levels = parts.hierarchy(dagger);
    const Cycle cycle(levels.fine(), levels.below());
    SolverOptions own = options;
    own.preconditioner = &cycle;
    return std::make_shared<ObservedSolver>(krylov_solver(*hold_own(*plain.a, dagger).a,
                                                          levels.fine().a(), own,
                                                          lift_for(levels.fine(), system, dagger)),
                                            parts);
  };
  std::shared_ptr<SolverState> of_a = solver(system.dagger);
  if (!system.normal) {
    return of_a;
  }
  return two_solves(solver(!system.dagger), of_a,
                    options.initial_guess ? hold_own(*plain.a, system.dagger).a : nullptr);
}

} // namespace halograph::detail
