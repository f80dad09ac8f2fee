#include "coarse/solve.hpp"

#include "common/names.hpp"
#include "common/progress.hpp"

namespace halograph::cli {
namespace {

/// What to try after a solve that has failed.
std::string advice(const SolveReport& report, Precision precision) {
  if (report.singular_site) {
    return "; --no-even-odd needs no inverse";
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

/// `even_odd` is heeded where the extents allow.
Outcome solve(const System& system, const Vector& x, const Vector& b, SolverOptions options,
              bool even_odd, const Common& common) {
  const CoarseOperator& inner = system.sloppy ? *system.sloppy : system.exact;
  options.sources = b.shape().sources;
  ProgressLine progress(x.lattice().context(), common);
  options.progress = progress.of_solves();
  even_odd = even_odd && has_even_extents(x.lattice());
  const Solver solver = even_odd ? Solver(system.exact, SchurOperator(inner), options)
                                 : Solver(system.exact, inner, options);
  progress.show({.iterations = 0, .residual = 1});
  const auto [seconds, graph_launches] = timed_solve(solver, x, b);

  const std::vector<SolveReport> each = solver.reports();
  const SolveReport result = worst_of(each);
  const VectorShape iterated{b.shape().n, inner.shape().precision,
                             even_odd ? Parity::even : Parity::both, options.sources};
  Json report = outcome_of(result);
  report["seconds"] = seconds;
  report["graph_launches"] = graph_launches;
  report["solver"] = name_of(options.method, method_names());
  report["even_odd"] = even_odd;
  report.update(describe(inner, iterated));
  report["precision"] = to_string(common.precision);
  std::string text = summary(inner, iterated);
  for (std::size_t i = 0; i < each.size(); ++i) {
    report["reports"].push_back(outcome_of(each[i]));
    text += "\n" + (each.size() > 1 ? "source " + std::to_string(i) + " " : "") +
            verdict(each[i], seconds) + advice(each[i], common.precision);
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
  const Context context = open_context(command.common);
  const OperatorFiles files =
      open_everywhere(context, [&] { return open_operator(command.folder); });
  const Lattice lattice(context, files.extents, command.common.lattice);
  System system = make_system(lattice, command.common, files.n, command.masses);
  check_output(lattice, command.out, command.folder);
  const auto [b, stacked] = load_vector(lattice, system.exact.shape(), command.source);
  set_links(system, files.links, files.clover);

  const Vector x(lattice, b.shape());
  const Outcome outcome =
      solve(system, x, b, command.options, !command.no_even_odd, command.common);
  if (outcome.has_iterate) {
    save_npy(x, command.out, stacked);
  }
  print(context, command.common, outcome.report, outcome.text);
  return outcome.status;
}

} // namespace halograph::cli
