// BiCGStab (van der Vorst, SIAM J. Sci. Stat. Comput. 13, 631, 1992).

#include "codelets/krylov/bicgstab.hpp"

#include "solvers/krylov/methods.hpp"

#include <halograph/operators/blas.hpp>

namespace halograph::detail {
namespace krylov::bicgstab {
namespace {

/// A step has four reductions. Its passes read 15 vectors and write 5. The place of r holds s too.
void record(const Run& run) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const Vector r0 = new_vector(run);
  const Vector p = new_vector(run);
  const Vector v = new_vector(run);
  const Vector t = new_vector(run);
  scalars.pass<Begin<State>>(program, x, r); // x = 0, rho = (r, r), beta = 0
  record_copy(program, r0, r);               // r0 = r
  repeat_step(run, 2, [&] {
    scalars.pass<UpdateP>(program, p, r, v);          // p = r + beta (p - omega v)
    record_image(run, v, p);                          // v = A p
    scalars.pass<ComputeAlpha>(program, r0, v);       // alpha = rho / (r0, v)
    scalars.pass<UpdateS>(program, x, r, p, v);       // x += alpha p, s = r - alpha v
    record_image(run, t, r);                          // t = A s
    scalars.pass<ComputeOmega<State>>(program, t, r); // omega = (t, s) / (t, t)
    scalars.pass<UpdateXR>(program, x, r, t, r0);     // x += omega s, r = s - omega t
    // and rho' = (r0, r), beta = (rho' / rho) (alpha / omega)
  });
}

} // namespace
} // namespace krylov::bicgstab

KrylovMethod bicgstab_method() {
  return {krylov::bicgstab::record, method_scalars(krylov::bicgstab::State{}), wandering_patience};
}

} // namespace halograph::detail
