#include "capi/boundary.hpp"
#include "fields/storage/vector_block.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

SolverOptions halograph::detail::capi::options_of(const halograph_solver_options& given) {
  const SolverOptions usual;
  SolverOptions options{
      .method = choice<Method>("options->method", given.method, HALOGRAPH_GCR, HALOGRAPH_DIRECT),
      .tolerance = or_default(given.tolerance, usual.tolerance),
      .max_iterations = or_default(given.max_iterations, usual.max_iterations),
      .fixed_steps = given.fixed_steps != 0 ? std::optional(given.fixed_steps) : std::nullopt,
      .basis = or_default(given.basis, usual.basis),
      .relaxation = or_default(given.relaxation, usual.relaxation),
      .initial_guess = given.initial_guess != 0,
      .domain_local = given.domain_local != 0,
      .preconditioner = given.preconditioner != nullptr ? &given.preconditioner->solver : nullptr,
      .sources = or_default(given.sources, usual.sources),
      .slice_tolerance = given.slice_tolerance,
      .heavy_quark_tolerance = given.heavy_quark_tolerance,
      .deflate = given.deflate};
  if (given.preconditioner_operator != nullptr) {
    require(given.preconditioner == nullptr,
            "options has both a preconditioner and a preconditioner_operator");
    options.preconditioner = &operator_of("options", given.preconditioner_operator);
  }
  if (given.progress != nullptr) {
    options.progress = [call = given.progress, data = given.progress_data](
                           const SolveProgress& now) { call(now.iterations, now.residual, data); };
  }
  return options;
}

namespace {

using detail::require;

void write_report(halograph_solve_report* to, const SolveReport& report) {
  halograph_solve_report ours{.size = size_of("report", to),
                              .outcome = static_cast<int>(report.status),
                              .iterations = report.iterations,
                              .true_residual = report.true_residual,
                              .singular_site = {},
                              .slice_residual = 0,
                              .heavy_quark_residual = report.heavy_quark_residual,
                              .fell_back = report.fell_back ? 1 : 0,
                              .unused = 0};
  for (const double residual : report.slice_residuals) {
    ours.slice_residual = std::max(ours.slice_residual, residual);
  }
  std::ranges::copy(report.singular_site.value_or(Extents{}), std::data(ours.singular_site));
  write(to, ours);
}

SolveReport report_of(const halograph_solver* solver, int source) {
  detail::require_source("source", source, present("solver", solver)->solver.shape());
  return solver->solver.reports()[source];
}

} // namespace

halograph_status halograph_solver_create(const halograph_operator* a,
                                         const halograph_operator* inner,
                                         const halograph_solver_options* options,
                                         halograph_solver** solver) {
  return guarded(__func__, [&] {
    const LinearOperator& outer = operator_of("a", a);
    create(
        outer.lattice().context(), "solver", solver,
        [&] { return options_of(read("options", options)); },
        [&](const SolverOptions& checked) {
          return Solver(outer, inner != nullptr ? operator_of("inner", inner) : outer, checked);
        });
  });
}

void halograph_solver_destroy(halograph_solver* solver) {
  delete solver;
}

halograph_status halograph_solver_set_tolerance(halograph_solver* solver, double tolerance) {
  return guarded(__func__, [&] { present("solver", solver)->solver.set_tolerance(tolerance); });
}

halograph_status halograph_solve(const halograph_solver* solver, halograph_vector* x,
                                 const halograph_vector* b, halograph_solve_report* report) {
  return guarded(__func__, [&] {
    if (report != nullptr) {
      size_of("report", report);
    }
    const SolveReport worst =
        present("solver", solver)->solver.solve(vector_of("x", x), vector_of("b", b));
    if (report != nullptr) {
      write_report(report, worst);
    }
    if (worst.singular_site) {
      throw SingularClover(*worst.singular_site);
    }
    if (worst.status != SolveStatus::converged && worst.status != SolveStatus::completed) {
      throw NotConverged(detail::concat(to_string(worst.status), " after ", worst.iterations,
                                        " iterations, at the residual ", worst.true_residual));
    }
  });
}

halograph_status halograph_solver_get_report(const halograph_solver* solver, int source,
                                             halograph_solve_report* report) {
  return guarded(__func__, [&] {
    size_of("report", report);
    write_report(report, report_of(solver, source));
  });
}

halograph_status halograph_solver_get_history(const halograph_solver* solver, int source,
                                              int capacity, double* residuals, int* count) {
  return guarded(__func__, [&] {
    present("count", count);
    require(capacity >= 0, "capacity must not be negative");
    require(capacity == 0 || residuals != nullptr, "residuals is null");
    const std::vector<double> history = report_of(solver, source).history;
    *count = static_cast<int>(history.size());
    std::copy_n(history.begin(), std::min(capacity, *count), residuals);
  });
}
