// Communication-avoiding GCR, an s-step method (Chronopoulos, SIAM J. Numer. Anal. 28, 1776, 1991),
// as in QUDA. A cycle is
//
//     v[j] = (A - shift)^j r  for j = 0, ..., basis
//     c = argmin |r - A sum_(j < basis) c[j] v[j]|,  from the Gram matrix of the v
//     x += sum c[j] v[j],  r -= A sum c[j] v[j]
//
// The shift is 1 where A is 1 minus hops: powers around the centre of the spectrum stay independent
// far longer than those of A.

#include "codelets/krylov/ca_gcr.hpp"

#include "operators/even_odd/even_odd_form.hpp"
#include "solvers/krylov/methods.hpp"

namespace halograph::detail {
namespace krylov::ca_gcr {
namespace {

/// Null unless `a` is 1 minus hops.
EvenOddForm* shifted_form(const LinearOperator& a) {
  EvenOddForm* form = even_odd_form_of(a);
  return form != nullptr && form->has_unit_diagonal() ? form : nullptr;
}

/// It reads each power twice, in two kernels with one reduction.
void record_cycle(const Run& run, const VectorBlock& powers) {
  const auto& [program, a, options, scalars, x, r, idle, deflation] = run;
  const int steps = options.fixed_steps.value_or(options.max_iterations);
  for (int j = 0; j < std::min(options.basis, steps); ++j) {
    const Vector in = j == 0 ? r : powers[j - 1];
    if (EvenOddForm* form = shifted_form(a)) {
      form->record_less_one(program, powers[j], in);
    } else {
      a.record(program, powers[j], in);
    }
    record_projection(run, powers[j]);
  }
  scalars.dots<LeastSquares>(program, {powers, r}, {powers, r}, true);
  for (std::size_t i = 0; i < x.buffers().size(); ++i) {
    program.add(
        update_codelet(arrays_of(x, i), r.buffers()[i], powers.buffers()[i], scalars.state(i)));
  }
}

void record_cycles(const Run& run, const VectorBlock& powers) {
  run.scalars.repeat_while(run.program, offsetof(KrylovState, running),
                           [&] { record_cycle(run, powers); });
}

void record(const Run& run) {
  run.scalars.pass<Begin<State>>(run.program, run.x, run.r);
  record_cycles(run, {run.r.lattice(), run.r.shape(), run.options.basis});
}

} // namespace
} // namespace krylov::ca_gcr

KrylovMethod ca_gcr_method(const LinearOperator& a, const SolverOptions& options) {
  namespace ca_gcr = krylov::ca_gcr;
  const int patience = restarted_patience(options.basis, ca_gcr::max_basis);
  const ca_gcr::State state{.shift = ca_gcr::shifted_form(a) != nullptr ? 1.0 : 0.0,
                            .basis = options.basis};
  return {ca_gcr::record, method_scalars(state, options.basis), patience};
}

void record_smoothing(Program& program, const LinearOperator& a, int steps, const Vector& x,
                      const Vector& b, const Vector& spare, const VectorBlock& powers) {
  const SolverOptions options{.method = Method::ca_gcr,
                              .fixed_steps = steps,
                              .basis = powers.count(),
                              .sources = x.shape().sources};
  const KrylovScalars scalars = scalars_for(a, a, options);
  a.record(program, spare, x);
  scalars.pass<krylov::Begin<krylov::ca_gcr::State, krylov::Start::from_guess>>(program, spare, b);
  const auto record =
      powers.count() < steps ? krylov::ca_gcr::record_cycles : krylov::ca_gcr::record_cycle;
  record({program, a, options, scalars, x, spare}, powers);
}

} // namespace halograph::detail
