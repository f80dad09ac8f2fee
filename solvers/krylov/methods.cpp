#include "solvers/krylov/methods.hpp"

#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"
#include "solvers/krylov/local_rules.hpp"
#include "solvers/shortcuts/deflation.hpp"

namespace halograph::detail {

void record_projection(const Run& run, const Vector& image) {
  if (run.deflation != nullptr) {
    run.deflation->record_projection(run.program, image);
  }
}

void record_in_step(Program& program, const LinearOperator& a, const Vector& out, const Vector& in,
                    bool dagger) {
  recorder_of(program).add_harmless(
      [&] { dagger ? a.record_adjoint(program, out, in) : a.record(program, out, in); });
}

void record_image(const Run& run, const Vector& out, const Vector& in) {
  record_in_step(run.program, run.a, out, in);
  record_projection(run, out);
}

void repeat_step(const Run& run, int applications, const std::function<void()>& step) {
  // Testing a loop takes about 6 us. A step whose kernels return at once takes 4 on a small
  // lattice, and more on a large one, which has more blocks to start.
  constexpr std::int64_t few_numbers = 1 << 15;
  const bool is_small =
      volume(run.a.lattice().local_box().extents) * run.a.shape().n <= few_numbers;
  // `progress` hears of each preconditioned step, and is called only between trips.
  const bool is_watched = run.options.progress && run.options.preconditioner != nullptr;
  run.scalars.repeat_while(run.program, offsetof(KrylovState, running), step,
                           is_watched ? 1 : (is_small ? 8 : 4) / applications);
}

int restarted_patience(int basis, int most) {
  require(basis >= 1 && basis <= most, "the basis is ", basis, ", but must be from 1 to ", most);
  return std::max(32, 2 * basis);
}

KrylovMethod method_for(const LinearOperator& a, const SolverOptions& options) {
  require(options.preconditioner == nullptr || options.method == Method::gcr,
          "only GCR takes a preconditioner");
  switch (options.method) {
  case Method::gcr: return gcr_method(options);
  case Method::ca_gcr: return ca_gcr_method(a, options);
  case Method::bicgstab: return bicgstab_method();
  case Method::mr: return mr_method(options);
  case Method::cg: return cg_method();
  case Method::cgnr: return cgnr_method();
  case Method::direct: break; // `Shortcuts` has made it GCR
  }
  throw InvalidArgument("the method is unknown");
}

KrylovScalars scalars_for(const LinearOperator& a, const LinearOperator& inner,
                          const SolverOptions& options) {
  const KrylovMethod method = method_for(inner, options);
  return {inner.lattice(),
          options.domain_local ? Scope::domain : Scope::global,
          options.sources,
          {.tolerance = options.tolerance,
           .epsilon = inner.shape().precision == Precision::f64 ? 0x1p-52 : 0x1p-23,
           .stop = nullptr,
           .max_iterations = options.fixed_steps.value_or(options.max_iterations),
           .patience = method.patience,
           .method_bytes = 0,
           .history = 0,
           .fixed = options.fixed_steps.has_value(),
           .guess = options.initial_guess,
           .converts = inner.shape().precision != a.shape().precision,
           .long_steps = options.preconditioner != nullptr,
           .local = has_local_rules(options),
           .shares_sums = false},
          method.scalars,
          static_cast<bool>(options.progress)};
}

} // namespace halograph::detail
