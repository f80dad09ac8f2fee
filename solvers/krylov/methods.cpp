// The Krylov methods. The passes that they name are in codelets/krylov/solve_steps.hpp.

#include "solvers/krylov/methods.hpp"

#include "codelets/krylov/gcr.hpp"
#include "codelets/krylov/solve_steps.hpp"
#include "graph/util/text.hpp"
#include "operators/even_odd/even_odd_form.hpp"

#include <halograph/operators/blas.hpp>

namespace halograph::detail {
namespace {

using namespace steps; // NOLINT(google-build-using-namespace): they are this file's vocabulary

Vector fresh(const Run& run) {
  return {run.r.lattice(), run.r.shape()};
}

void repeat(const Run& run, int unroll, const std::function<void()>& step) {
  run.scalars.repeat_while(run.program, offsetof(KrylovState, running), step, unroll);
}

/// Testing a loop takes about 6 us. A step whose kernels return at once takes 4 on a small lattice,
/// and more on a large one, which has more blocks to start.
int unroll_for(const Run& run) {
  constexpr std::int64_t few_numbers = 1 << 15;
  return volume(run.a.lattice().local_box().extents) * run.a.shape().n <= few_numbers ? 8 : 4;
}

/// Step k reads 2 k + 5 vectors and writes 3, in two kernels with one reduction.
void gcr(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const VectorBlock qs(r.lattice(), r.shape(), options.basis);
  const VectorBlock zs(r.lattice(), r.shape(), options.basis);
  const Vector w = fresh(run);
  const Vector z = options.preconditioner != nullptr ? fresh(run) : r;
  repeat(run, unroll_for(run), [&] {
    if (options.preconditioner != nullptr) {
      options.preconditioner->record(program, z, r);
    }
    a.record(program, w, z);
    scalars.dots<GcrAlgebra>(program, {r, w, qs.range(0, std::max(options.basis - 1, 1))}, {r, w});
    for (std::size_t i = 0; i < x.buffers().size(); ++i) {
      program.add(gcr_update_codelet({.x = arrays_of(x, i),
                                      .r = r.buffers()[i],
                                      .z = z.buffers()[i],
                                      .w = w.buffers()[i],
                                      .qs = qs.buffers()[i],
                                      .zs = zs.buffers()[i]},
                                     scalars.state(i)));
    }
  });
}

/// It reads each power twice, in two kernels with one reduction.
void ca_gcr_cycle(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const int steps = options.fixed_steps.value_or(options.max_iterations);
  const VectorBlock powers(r.lattice(), r.shape(), options.basis);
  for (int j = 0; j < std::min(options.basis, steps); ++j) {
    const Vector in = j == 0 ? r : powers[j - 1];
    if (has_unit_diagonal(a)) {
      record_less_one(a, program, powers[j], in);
    } else {
      a.record(program, powers[j], in);
    }
  }
  scalars.dots<CaGcrAlgebra>(program, {powers, r}, {powers, r}, true);
  for (std::size_t i = 0; i < x.buffers().size(); ++i) {
    program.add(ca_gcr_update_codelet(arrays_of(x, i), r.buffers()[i], powers.buffers()[i],
                                      scalars.state(i)));
  }
}

void ca_gcr(const Run& run) {
  repeat(run, 1, [&] { ca_gcr_cycle(run); });
}

void bicgstab(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const Vector shadow = fresh(run);
  const Vector p = fresh(run);
  const Vector q = fresh(run);
  const Vector t = fresh(run);
  record_copy(program, shadow, r);
  repeat(run, divide_up(unroll_for(run), 2), [&] {
    scalars.pass<BiTurn>(program, p, r, q);
    a.record(program, q, p);
    scalars.pass<Pivot<false>>(program, shadow, q);
    scalars.pass<Advance<Family::bicgstab>>(program, x, r, p, q);
    a.record(program, t, r);
    scalars.pass<Fit>(program, t, r);
    scalars.pass<Stabilise>(program, x, r, t, shadow);
  });
}

void mr(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const Vector t = fresh(run);
  repeat(run, unroll_for(run), [&] {
    a.record(program, t, r);
    scalars.pass<Fit>(program, t, r);
    scalars.pass<Relax>(program, x, r, t);
  });
}

void cg(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const Vector p = fresh(run);
  const Vector q = fresh(run);
  repeat(run, unroll_for(run), [&] {
    scalars.pass<Turn>(program, p, r);
    a.record(program, q, p);
    scalars.pass<Pivot<true>>(program, p, q);
    scalars.pass<Advance<Family::cg>>(program, x, r, p, q);
  });
}

void cgnr(const Run& run) {
  const auto& [program, a, options, scalars, x, r] = run;
  const Vector p = fresh(run);
  const Vector q = fresh(run);
  repeat(run, divide_up(unroll_for(run), 2), [&] {
    a.record_adjoint(program, q, r);
    scalars.pass<Gradient>(program, q);
    scalars.pass<Turn>(program, p, q);
    a.record(program, q, p);
    scalars.pass<Pivot<true>>(program, q, q);
    scalars.pass<Advance<Family::cgnr>>(program, x, r, p, q);
  });
}

} // namespace

MethodTraits traits_of(const SolverOptions& options) {
  require(options.preconditioner == nullptr || options.method == Method::gcr,
          "only GCR takes a preconditioner");
  const auto restarted = [&]<class Algebra>(void (*record)(const Run&), Algebra) -> MethodTraits {
    require(options.basis >= 1 && options.basis <= Algebra::max_basis, "the basis is ",
            options.basis, ", but must be from 1 to ", Algebra::max_basis);
    return {record, Algebra::table_size(options.basis), std::max(32, 2 * options.basis)};
  };
  // The residuals of CG and BiCGStab may rise for long before they fall again.
  constexpr int wandering = 1000;
  switch (options.method) {
  case Method::gcr: return restarted(gcr, GcrAlgebra{});
  case Method::ca_gcr: return restarted(ca_gcr, CaGcrAlgebra{});
  case Method::bicgstab: return {.record = bicgstab, .patience = wandering};
  case Method::mr: return {.record = mr, .patience = 32};
  case Method::cg: return {.record = cg, .patience = wandering};
  case Method::cgnr: return {.record = cgnr, .patience = wandering};
  }
  throw InvalidArgument("the method is unknown");
}

KrylovScalars scalars_for(const LinearOperator& a, const LinearOperator& inner,
                          const SolverOptions& options) {
  const MethodTraits method = traits_of(options);
  return {inner.lattice(),
          options.domain_local ? Scope::domain : Scope::global,
          options.sources,
          {.tolerance = options.tolerance,
           .epsilon = inner.shape().precision == Precision::f64 ? 0x1p-52 : 0x1p-23,
           .relaxation = options.method == Method::mr ? options.relaxation : 1,
           .shift = has_unit_diagonal(inner) ? 1.0 : 0.0,
           .max_iterations = options.fixed_steps.value_or(options.max_iterations),
           .basis = options.basis,
           .patience = method.patience,
           .tables = method.table_size,
           .history = 0,
           .fixed = options.fixed_steps.has_value(),
           .guess = options.initial_guess,
           .converts = inner.shape().precision != a.shape().precision,
           .long_steps = options.preconditioner != nullptr}};
}

void record_rough_solve(Program& program, const LinearOperator& a, const SolverOptions& options,
                        const Vector& x, const Vector& r) {
  const KrylovScalars scalars = scalars_for(a, a, options);
  scalars.pass<Plunge<false>>(program, x, r);
  traits_of(options).record({program, a, options, scalars, x, r});
}

void record_smoothing(Program& program, const LinearOperator& a, int steps, const Vector& x,
                      const Vector& b, const Vector& spare) {
  const SolverOptions options{
      .method = Method::ca_gcr, .fixed_steps = steps, .basis = steps, .sources = x.shape().sources};
  const KrylovScalars scalars = scalars_for(a, a, options);
  a.record(program, spare, x);
  scalars.pass<Plunge<true>>(program, spare, b);
  ca_gcr_cycle({program, a, options, scalars, x, spare});
}

} // namespace halograph::detail
