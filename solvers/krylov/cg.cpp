// Conjugate gradients (Hestenes and Stiefel, J. Res. Natl. Bur. Stand. 49, 409, 1952), and CGNR,
// which is CG on A^+ A x = A^+ b (Saad, Iterative Methods for Sparse Linear Systems, 2nd ed.,
// section 8.3).

#include "codelets/krylov/cg.hpp"

#include "solvers/krylov/methods.hpp"

namespace halograph::detail {
namespace krylov::cg {
namespace {

/// A step has two reductions. Its passes read 8 vectors and write 3.
void record_cg(const Run& run) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const Vector p = new_vector(run);
  const Vector q = new_vector(run);
  scalars.pass<Begin<State>>(program, x, r); // x = 0, rho = (r, r), beta = 0
  repeat_step(run, 1, [&] {
    scalars.pass<UpdateP>(program, p, r);               // p = r + beta p
    record_image(run, q, p);                            // q = A p
    scalars.pass<ComputeAlpha>(program, p, q);          // alpha = rho / (p, q)
    scalars.pass<UpdateXR<false>>(program, x, r, p, q); // x += alpha p, r -= alpha q
    // and rho' = (r, r), beta = rho' / rho
  });
}

/// A step has three reductions. Its passes read 8 vectors and write 3.
void record_cgnr(const Run& run) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const Vector p = new_vector(run);
  const Vector q = new_vector(run);          // holds z too
  scalars.pass<Begin<State>>(program, x, r); // x = 0
  repeat_step(run, 2, [&] {
    record_in_step(program, a, q, r, true);            // z = A^+ r
    scalars.pass<ComputeBeta>(program, q);             // rho' = (z, z), beta = rho' / rho
    scalars.pass<UpdateP>(program, p, q);              // p = z + beta p
    record_image(run, q, p);                           // q = A p
    scalars.pass<ComputeAlpha>(program, q, q);         // alpha = rho / (q, q)
    scalars.pass<UpdateXR<true>>(program, x, r, p, q); // x += alpha p, r -= alpha q
  });
}

} // namespace
} // namespace krylov::cg

KrylovMethod cg_method() {
  return {krylov::cg::record_cg, method_scalars(krylov::cg::State{}), wandering_patience};
}

KrylovMethod cgnr_method() {
  return {krylov::cg::record_cgnr, method_scalars(krylov::cg::State{}), wandering_patience};
}

} // namespace halograph::detail
