#include "coarse/solve.hpp"

#include "common/multigrid.hpp"
#include "common/names.hpp"

namespace halograph::cli {
namespace {

/// What to try after a solve that has failed.
std::string advice(const SolveReport& report, const Solve& command) {
  const Precision precision = command.common.precision;
  if (report.singular_site) {
    return command.method ? "; --no-even-odd needs no inverse"
                          : "; --solver gcr --no-even-odd needs no inverse";
  }
  if (report.status == SolveStatus::underflow) {
    return "; the solution is too small for " + std::string(to_string(precision)) +
           ", so scale the source up";
  }
  const bool at_floor = precision == Precision::f32 && report.true_residual < 1e-4 &&
                        report.status == SolveStatus::stagnated;
  return at_floor ? "; f32 goes no lower, so try --precision f64 --links f32" : "";
}

bool has_iterate(const SolveReport& report) {
  return report.status < SolveStatus::not_finite;
}

std::string local_figures(const SolveReport& report) {
  return report.slice_residuals.empty()
             ? ""
             : ", of the worst slice " + rounded(std::ranges::max(report.slice_residuals)) +
                   ", heavy-quark " + rounded(report.heavy_quark_residual);
}

/// A solver, with what a report says of it.
struct Prepared {
  CoarseOperator inner;
  bool even_odd;
  std::optional<Multigrid> multigrid = {};
  std::optional<Solver> solver = {};
};

void prepare(Prepared& made, const CoarseOperator& exact, const Solve& command, int sources,
             ProgressLine& progress) {
  SolverOptions options = command.options;
  options.sources = sources;
  options.progress = progress.of_solves();
  if (!command.method) {
    MultigridOptions levels = completed(command.multigrid, command.common, progress);
    levels.deflate = command.deflate;
    made.solver = made.multigrid.emplace(exact, levels).solver(options);
    check_coarsest(*made.multigrid, levels.coarsest, progress);
    return;
  }
  options.method = *command.method;
  options.deflate = command.deflate.value_or(0);
  if (options.method == Method::direct || options.deflate > 0) {
    progress.stage(options.deflate > 0 ? "finding the low modes" : "inverting");
  }
  made.solver = made.even_odd ? Solver(exact, SchurOperator(made.inner), options)
                              : Solver(exact, made.inner, options);
}

Outcome solve(const System& system, const Vector& x, const Vector& b, const Solve& command) {
  const Common& common = command.common;
  const int sources = b.shape().sources;
  ProgressLine progress(x.lattice().context(), common);
  Prepared made{system.sloppy.value_or(system.exact),
                !command.no_even_odd && has_even_extents(x.lattice())};
  std::vector<SolveReport> each;
  const Stopwatch clock;
  try {
    prepare(made, system.exact, command, sources, progress);
  } catch (const SingularClover& error) { // in multigrid's set-up; a solve reports it by itself
    each.assign(static_cast<std::size_t>(sources),
                {SolveStatus::singular, 0, 1, {1}, error.site()});
  }
  const double setup_seconds = clock.seconds();
  SolveCost cost{};
  if (made.solver) {
    progress.show({.iterations = 0, .residual = 1});
    cost = timed_solve(*made.solver, x, b);
    each = made.solver->reports();
  }
  const SolveReport result = worst_of(each);
  if (result.fell_back && !result.singular_site) {
    progress.warn("the operator is too near singular for a direct solve in " +
                  std::string(to_string(made.inner.shape().precision)) +
                  ", so it fell back to gcr");
  }

  const VectorShape iterated{b.shape().n, made.inner.shape().precision,
                             made.even_odd ? Parity::even : Parity::both, sources};
  Json report = outcome_of(result);
  report["seconds"] = cost.seconds;
  report["setup_seconds"] = setup_seconds;
  report["graph_launches"] = cost.graph_launches;
  report["solver"] = command.method
                         ? name_of(result.fell_back ? Method::gcr : *command.method, method_names())
                         : "multigrid";
  report["even_odd"] = made.even_odd;
  report["deflated"] = command.deflate.value_or(0);
  report.update(describe(made.inner, iterated));
  report["precision"] = to_string(common.precision);
  report["warnings"] = progress.warnings();
  std::string text = summary(made.inner, iterated);
  if (made.multigrid) {
    report.update(describe(*made.multigrid, cost.seconds));
    text += summary(*made.multigrid, setup_seconds, cost.seconds);
  }
  for (std::size_t i = 0; i < each.size(); ++i) {
    report["reports"].push_back(outcome_of(each[i]));
    text += "\n" + (each.size() > 1 ? "source " + std::to_string(i) + " " : "") +
            verdict(each[i], cost.seconds) + advice(each[i], command);
  }
  return {result.status == SolveStatus::converged ? success : not_converged,
          std::ranges::any_of(each, has_iterate), report, text};
}

} // namespace

SolveCost timed_solve(const Solver& solver, const Vector& x, const Vector& b) {
  const Context& context = x.lattice().context();
  const std::int64_t launches = context.counters().graph_launches;
  const Stopwatch clock;
  solver.solve(x, b);
  return {clock.seconds(), context.counters().graph_launches - launches};
}

SolveReport worst_of(std::span<const SolveReport> reports) {
  SolveReport worst = std::ranges::max(reports, {}, [](const SolveReport& report) {
    return std::pair(report.status, report.true_residual);
  });
  for (const SolveReport& report : reports) {
    worst.iterations = std::max(worst.iterations, report.iterations);
    worst.true_residual = std::max(worst.true_residual, report.true_residual);
    worst.heavy_quark_residual = std::max(worst.heavy_quark_residual, report.heavy_quark_residual);
    std::ranges::transform(worst.slice_residuals, report.slice_residuals,
                           worst.slice_residuals.begin(), std::ranges::max);
  }
  return worst;
}

std::string verdict(const SolveReport& report, double seconds) {
  const std::string figures = std::to_string(report.iterations) + " iterations, " +
                              rounded(seconds) + " s, true residual " +
                              rounded(report.true_residual) + local_figures(report);
  if (report.status == SolveStatus::converged) {
    return "converged: " + figures;
  }
  if (report.singular_site) {
    return "did not converge: " + std::string(SingularClover(*report.singular_site).what());
  }
  return "did not converge (" + std::string(to_string(report.status)) + "): " + figures;
}

Json outcome_of(const SolveReport& result) {
  Json report{{"converged", result.status == SolveStatus::converged},
              {"status", to_string(result.status)},
              {"iterations", result.iterations},
              {"true_residual", result.true_residual},
              {"history", result.history}};
  if (!result.slice_residuals.empty()) {
    report["slice_residuals"] = result.slice_residuals;
    report["heavy_quark_residual"] = result.heavy_quark_residual;
  }
  if (result.singular_site) {
    report["singular_site"] = *result.singular_site;
  }
  return report;
}

System make_system(const Lattice& lattice, const Common& common, int n, const Masses& masses) {
  CoarseOptions inner = operator_options(common, n, masses);
  CoarseOptions outer = inner;
  outer.links = outer.halo = outer.precision;
  if (inner.links.value_or(outer.precision) == outer.precision &&
      inner.halo.value_or(outer.precision) == outer.precision) {
    return {CoarseOperator(lattice, outer), std::nullopt};
  }
  inner.precision = Precision::f32; // which everything below f64 computes in
  const CoarseOperator sloppy(lattice, inner);
  return {CoarseOperator(lattice, outer), sloppy};
}

void set_links(System& system, const Source& links, const Source& clover) {
  system.exact.set_links(links, clover);
  if (system.sloppy) {
    system.sloppy->set_links(links, clover);
  }
}

ExitStatus run(const Solve& command) {
  Common of_system = command.common;
  if (command.method) {
    refuse_multigrid_options(command.multigrid);
  } else if (command.no_even_odd) {
    throw InvalidArgument("--solver multigrid is always even-odd where the extents allow");
  } else { // it makes its own copy to iterate with
    of_system.links = of_system.halo = std::nullopt;
  }
  const Context context = open_context(command.common);
  const OperatorFiles files =
      open_everywhere(context, [&] { return open_operator(command.folder); });
  const Lattice lattice(context, files.extents, command.common.lattice);
  System system = make_system(lattice, of_system, files.n, command.masses);
  check_output(lattice, command.out, command.folder);
  const auto [b, stacked] = load_vector(lattice, system.exact.shape(), command.source);
  set_links(system, files.links, files.clover);

  const Vector x(lattice, b.shape());
  const Outcome outcome = solve(system, x, b, command);
  if (outcome.has_iterate) {
    save_npy(x, command.out, stacked);
  }
  print(context, command.common, outcome.report, outcome.text);
  return outcome.status;
}

} // namespace halograph::cli
