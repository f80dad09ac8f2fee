// Minimal residual (Saad, Iterative Methods for Sparse Linear Systems, 2nd ed., section 5.3.2).

#include "codelets/krylov/mr.hpp"

#include "solvers/krylov/methods.hpp"

namespace halograph::detail {
namespace krylov::mr {
namespace {

/// A step has two reductions. Its passes read 5 vectors and write 2.
void record(const Run& run) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const Vector t = new_vector(run);
  scalars.pass<Begin<State>>(program, x, r); // x = 0
  repeat_step(run, 1, [&] {
    record_image(run, t, r);                          // t = A r
    scalars.pass<ComputeOmega<State>>(program, t, r); // omega = relaxation (t, r) / (t, t)
    scalars.pass<UpdateXR>(program, x, r, t);         // x += omega r, r -= omega t
  });
}

} // namespace
} // namespace krylov::mr

KrylovMethod mr_method(const SolverOptions& options) {
  return {.record = krylov::mr::record,
          .scalars = method_scalars(krylov::mr::State{options.relaxation}),
          .patience = 32};
}

} // namespace halograph::detail
