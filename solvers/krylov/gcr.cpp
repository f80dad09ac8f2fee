// Restarted, flexible GCR (Eisenstat, Elman and Schultz, SIAM J. Numer. Anal. 20, 345, 1983). With
// K the preconditioner, step k of a cycle is
//
//     z[k] = K r,  w = A z[k]
//     U[j, k] = (q[j], w) for j < k,  U[k, k] q[k] = w - sum_j U[j, k] q[j],  |q[k]| = 1
//     alpha[k] = (q[k], r),  r -= alpha[k] q[k]
//
// The q are orthonormal, so U[k, k] follows by Pythagoras, and one reduction does for the step.
// Since A z = q U, x can wait for the end of the cycle, and then takes z U^-1 alpha.

#include "codelets/krylov/gcr.hpp"

#include "solvers/krylov/methods.hpp"
#include "solvers/shortcuts/deflation.hpp"

namespace halograph::detail {
namespace krylov::gcr {
namespace {

/// Step k reads 2 k + 5 vectors and writes 3, in two kernels.
template <Start How>
void record(const Run& run) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const int kept = std::max(options.basis - 1, 1); // a cycle's last step stores nothing
  const VectorBlock qs = new_vectors(run, kept);
  const VectorBlock zs = new_vectors(run, kept);
  const Vector w = new_vector(run);
  const Vector z = options.preconditioner != nullptr ? new_vector(run) : r;
  scalars.pass<Begin<State, How>>(program, x, r);
  repeat_step(run, 1, [&] {
    if (const auto* k = dynamic_cast<const RunPreconditioner*>(options.preconditioner)) {
      k->record_in(run, z, w);
    } else if (options.preconditioner != nullptr) {
      record_in_step(program, *options.preconditioner, z, r);
    }
    record_image(run, w, z);
    scalars.dots<Orthogonalise>(program, {r, w, qs}, {r, w});
    for (std::size_t i = 0; i < x.buffers().size(); ++i) {
      program.add(update_codelet({.x = arrays_of(x, i),
                                  .r = r.buffers()[i],
                                  .z = z.buffers()[i],
                                  .w = w.buffers()[i],
                                  .qs = qs.buffers()[i],
                                  .zs = zs.buffers()[i]},
                                 scalars.state(i)));
    }
  });
}

} // namespace
} // namespace krylov::gcr

KrylovMethod gcr_method(const SolverOptions& options) {
  namespace gcr = krylov::gcr;
  const int patience = restarted_patience(options.basis, gcr::max_basis);
  return {gcr::record<krylov::Start::run>,
          method_scalars(gcr::State{options.basis}, gcr::table_size(options.basis)), patience};
}

void record_rough_solve(Program& program, const LinearOperator& a, const SolverOptions& options,
                        const Vector& x, const Vector& r, Deflation* deflation) {
  const KrylovScalars scalars = scalars_for(a, a, options);
  const Run run{program, a, options, scalars, x, r};
  const auto method = krylov::gcr::record<krylov::Start::from_zero>;
  deflation != nullptr ? deflation->record(run, method) : method(run);
}

} // namespace halograph::detail
