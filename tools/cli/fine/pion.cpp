#include "fine/pion.hpp"

#include "common/names.hpp"

#include <iomanip>
#include <numeric>
#include <sstream>

namespace halograph::cli {
namespace {

/// The spins and colours of a quark.
int unit_sources(Action action) {
  return action == Action::staggered ? 3 : 12;
}

Method method_of(const Propagation& how, Action action) {
  if (how.method == Method::gcr && action != Action::wilson) {
    throw InvalidArgument("--solver multigrid needs --action wilson");
  }
  return how.method.value_or(action == Action::wilson ? Method::gcr : Method::cgnr);
}

/// The operator that a method without multigrid iterates with.
Fermion inner_of(const Fermion& d, const Common& common) {
  if (common.links > Precision::f32) {
    throw InvalidArgument(
        "--links: fixed point is only for the coarse levels of --solver multigrid");
  }
  if (common.links == Precision::f64 && common.halo > Precision::f64) {
    throw InvalidArgument("--links f64 needs f64 halos");
  }
  return common.links == Precision::f64 || common.halo == Precision::f64 ? d : d.in_f32();
}

struct Solved {
  std::vector<double> correlator;
  std::vector<SolveReport> reports;
  double seconds = 0;
};

Solved solve_all(const Solver& solver, Action action, ProgressLine& progress,
                 const Inspector& inspect) {
  const Lattice& lattice = solver.lattice();
  const Vector x(lattice, solver.shape());
  const Vector b(lattice, solver.shape());
  const int batch = solver.shape().sources;
  // A domain wall's sources and quarks are four-dimensional.
  const bool has_walls = action == Action::domain_wall;
  const Vector quark =
      has_walls ? Vector(lattice, {unit_sources(action), x.shape().precision, Parity::both, batch})
                : x;
  const Vector& points = has_walls ? quark : b;
  Solved solved{std::vector<double>(static_cast<std::size_t>(lattice.extents()[3])), {}};
  for (int first = 0; first < unit_sources(action); first += batch) {
    zero(points);
    for (int i = 0; i < batch; ++i) {
      set_value(points, {0, 0, 0, 0}, first + i, 1, i);
    }
    if (has_walls) {
      embed(b, points, Embedding::walls);
    }
    progress.show({.iterations = 0, .residual = 1});
    const Stopwatch clock;
    solver.solve(x, b);
    solved.seconds += clock.seconds();
    std::ranges::copy(solver.reports(), std::back_inserter(solved.reports));
    if (has_walls) {
      extract(quark, x, Embedding::walls);
    }
    for (std::size_t i = 0; const double sum : time_slice_squares(quark)) {
      solved.correlator[i++ % solved.correlator.size()] += sum;
    }
    if (inspect) {
      inspect(quark, first);
    }
  }
  return solved;
}

/// Each level's own share of `all`.
std::vector<double> level_seconds(const Multigrid& multigrid, double all) {
  std::vector<double> seconds{all};
  for (const double from_here_down : multigrid.coarse_seconds()) {
    seconds.back() -= from_here_down;
    seconds.push_back(from_here_down);
  }
  return seconds;
}

std::string table_of(const std::vector<double>& correlator) {
  std::ostringstream text;
  text << "\n   t  C(t)" << std::scientific << std::setprecision(9);
  for (std::size_t t = 0; t < correlator.size(); ++t) {
    text << '\n' << std::setw(4) << t << "  " << correlator[t];
  }
  return text.str();
}

} // namespace

Outcome pion(const Fermion& fermion, const Propagation& how, const MultigridOptions& levels,
             const Common& common, ProgressLine& progress, const Inspector& inspect) {
  const FineOperator d = fermion.fine();
  const Action action = fermion.action();
  const Method method = method_of(how, action);
  const int units = unit_sources(action);
  const bool is_staggered = action == Action::staggered;
  const bool even_odd = has_even_extents(d.lattice()) && (!is_staggered || d.mass() != 0);
  const bool is_positive = is_staggered && even_odd;
  const SolverOptions options{
      .method = method == Method::cgnr && is_positive ? Method::cg : method,
      .tolerance = how.tolerance.value_or(common.precision == Precision::f64 ? 1e-10 : 1e-6),
      .max_iterations = how.max_iterations,
      .basis = how.basis,
      .progress = progress.of_solves(),
      .sources = how.batch < 3 ? std::gcd(how.batch, units) : std::min(how.batch, units)};
  const Stopwatch clock;
  std::optional<Multigrid> multigrid;
  if (method == Method::gcr) {
    multigrid = set_up(fermion.as<WilsonOperator>(), levels, common, progress);
  }
  const Fermion inner = multigrid ? fermion.in_f32() : inner_of(fermion, common);
  const auto krylov = [&] {
    return even_odd ? Solver(d, SchurOperator(inner.fine()), options)
                    : Solver(d, inner.fine(), options);
  };
  const Solver solver = multigrid ? multigrid->solver(options) : krylov();
  const double setup_seconds = clock.seconds();
  const Solved solved = solve_all(solver, action, progress, inspect);
  progress.clear();

  SolveReport worst = std::ranges::max(solved.reports, {}, [](const SolveReport& report) {
    return std::pair(report.status, report.true_residual);
  });
  worst.iterations = std::ranges::max(solved.reports, {}, &SolveReport::iterations).iterations;
  const VectorShape iterated{d.shape().n, inner.fine().shape().precision,
                             even_odd ? Parity::even : Parity::both, options.sources};
  Json report = outcome_of(worst);
  report["correlator"] = solved.correlator;
  report["seconds"] = solved.seconds;
  report["setup_seconds"] = setup_seconds;
  report["solver"] = name_of(method, propagation_names());
  report["even_odd"] = even_odd;
  report.update(inner.describe(iterated));
  report["precision"] = to_string(common.precision);
  report["peak_bytes"] = d.lattice().context().counters().peak_device_bytes;
  std::string text = inner.summary(iterated);
  if (multigrid) {
    const std::vector<double> seconds = level_seconds(*multigrid, solved.seconds);
    report["coarse_levels"] = describe(*multigrid);
    report["level_seconds"] = seconds;
    text +=
        summary(*multigrid) + "\nset-up " + rounded(setup_seconds) + " s; seconds on each level:";
    for (const double each : seconds) {
      text += " " + rounded(each);
    }
  }
  text += "\n" + verdict(worst, solved.seconds);
  const bool converged = worst.status == SolveStatus::converged;
  return {converged ? success : not_converged, converged, report,
          converged ? text + table_of(solved.correlator) : text};
}

ExitStatus run(const Pion& command) {
  if (method_of(command.how, command.quark.action) != Method::gcr &&
      (command.multigrid.levels != 0 || !command.multigrid.coarsenings.empty())) {
    throw InvalidArgument("the options of multigrid need --solver multigrid");
  }
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const Fermion d = load_fermion(context, command, progress);
  try {
    const Outcome outcome = pion(d, command.how, command.multigrid, command.common, progress);
    print(context, command.common, outcome.report, outcome.text);
    return outcome.status;
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(std::string(error.what()) + " (a smaller --batch needs less)");
  }
}

} // namespace halograph::cli
