#include "fine/propagate.hpp"

#include "common/multigrid.hpp"
#include "common/names.hpp"

#include <algorithm>

namespace halograph::cli {
namespace {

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

/// The most sources that a solve should take, and that there is room for.
int largest_batch(const Propagation& how, const Fermion& fermion, const FineOperator& inner,
                  Method method) {
  if (how.batch) {
    return *how.batch;
  }
  const Lattice& lattice = inner.lattice();
  const Context& context = lattice.context();
  // Whole vectors for each source. Two of the first kind are the tuner's, or else to spare.
  constexpr double outer = 6;
  const double iterated = 5 + (method == Method::gcr ? how.basis : 1);
  const double bytes = static_cast<double>(volume(lattice.local_box().extents)) * inner.shape().n *
                       (outer * complex_bytes(fermion.fine().shape().precision) +
                        iterated * complex_bytes(inner.shape().precision));
  const double room =
      over_ranks(context, static_cast<double>(context.free_bytes()) / bytes, MPI_MIN);
  const std::int64_t sites = volume(lattice.local_domains()[0].extents);
  const int slices = std::max(inner.shape().n / 12, 2);
  // On CPUs, arithmetic bounds six as it does twelve.
  int batch = context.backend() == Backend::cuda ? 12 : 6;
  while (batch > 1 && (batch > room || batch * sites * slices > 1 << 27)) {
    --batch;
  }
  return batch;
}

/// The least batch that needs no more solves than `most` does.
int evened_batch(int count, int most) {
  const int solves = (count + most - 1) / most;
  return (count + solves - 1) / solves;
}

struct Solved {
  std::vector<double> slice_squares;
  std::optional<SolveReport> worst = {};
  double seconds = 0;
  std::int64_t graph_launches = 0;
};

/// It ends early at a solution that is no iterate.
void solve_all(Solved& solved, const Solver& solver, Action action, ProgressLine& progress,
               const QuarkSources& sources) {
  const Lattice& lattice = solver.lattice();
  const Vector x(lattice, solver.shape());
  const Vector b(lattice, solver.shape());
  const int batch = solver.shape().sources;
  // A domain wall's sources and quarks are four-dimensional.
  const bool has_walls = action == Action::domain_wall;
  const Vector quark =
      has_walls ? Vector(lattice, {quark_numbers(action), x.shape().precision, Parity::both, batch})
                : x;
  for (int first = 0; first < sources.count; first += batch) {
    sources.fill(has_walls ? quark : b, first);
    if (has_walls) {
      embed(b, quark, Embedding::walls);
    }
    progress.show({.iterations = 0, .residual = 1});
    const SolveCost cost = timed_solve(solver, x, b);
    solved.seconds += cost.seconds;
    solved.graph_launches += cost.graph_launches;
    std::vector<SolveReport> reports = solver.reports();
    if (solved.worst) {
      reports.insert(reports.begin(), *solved.worst);
    }
    if (solved.worst.emplace(worst_of(reports)).status >= SolveStatus::not_finite) {
      return;
    }
    if (has_walls) {
      extract(quark, x, Embedding::walls);
    }
    for (std::size_t i = 0; const double sum : time_slice_squares(quark)) {
      solved.slice_squares[i++ % solved.slice_squares.size()] += sum;
    }
    if (sources.take) {
      sources.take(quark, first);
    }
  }
}

/// Those that a solve has left above `tolerance`, or that lie so low that it cannot tell. They are
/// counted from the sources' first slice.
std::vector<int> doubtful_slices(const Solved& solved, const SolveReport& worst, double tolerance,
                                 const Fermion& d, const QuarkSources& sources) {
  // In f64 the square of a residual underflows first, and in f32 the residual.
  const double least = d.fine().shape().precision == Precision::f64 ? 1e-285 : 1e-64;
  const auto count = static_cast<int>(worst.slice_residuals.size());
  std::vector<int> slices;
  for (int step = 0; step < count; ++step) {
    const int t = (sources.first_slice + step) % count;
    const double size = solved.slice_squares[t];
    const bool is_low = size < least && (sources.is_point || size > 0) && !d.vanishes_on(t);
    if (worst.slice_residuals[t] > tolerance || is_low) {
      slices.push_back(step);
    }
  }
  return slices;
}

std::vector<double> counted_from(int first, std::vector<double> slices) {
  std::ranges::rotate(slices, slices.begin() + (slices.empty() ? 0 : first));
  return slices;
}

/// What to try after solves that have failed.
std::string advice_on(const SolveReport& worst, double tolerance, Method method,
                      Precision precision) {
  if (worst.status != SolveStatus::stagnated && worst.status != SolveStatus::breakdown) {
    return worst.status == SolveStatus::iteration_limit ? "raise --max-iterations" : "";
  }
  if (worst.true_residual <= tolerance) {
    return "the precision allows no lower --slice-tol or --heavy-quark-tol";
  }
  if (worst.true_residual < (precision == Precision::f64 ? 1e-13 : 1e-4)) {
    return "the precision allows no lower --tol";
  }
  return method == Method::gcr ? "multigrid has stalled: try more --deflate, --basis, --vectors or "
                                 "--setup-passes, or "
                                 "--solver bicgstab"
                               : "try another --solver, or --links f64";
}

/// Runs or loads the set-up, with a warning for what has not gone as asked.
Multigrid multigrid_of(const Fermion& fermion, const MultigridOptions& levels, const Common& common,
                       ProgressLine& progress) {
  if (levels.load) {
    progress.stage("loading " + levels.load->string());
  }
  Multigrid multigrid(fermion.as<WilsonOperator>(), completed(levels, common, progress));
  check_coarsest(multigrid, levels.coarsest, progress);
  if (levels.load && multigrid.report().other_links) {
    progress.warn(
        levels.load->string() +
        ": the set-up was made for other links or boundaries, so solves are right but may be slow");
  }
  return multigrid;
}

} // namespace

int quark_numbers(Action action) {
  return action == Action::staggered ? 3 : 12;
}

void check(const Propagating& command) {
  if (method_of(command.how, command.quark.action) != Method::gcr) {
    refuse_multigrid_options(command.multigrid);
    if (command.how.save_setup) {
      throw InvalidArgument("--save-setup needs --solver multigrid");
    }
  }
}

void check_outputs(const Lattice& lattice, const Propagating& command,
                   const std::optional<std::filesystem::path>& source,
                   const std::optional<std::filesystem::path>& out) {
  const NeededFile gauge{"the gauge file", command.gauge.path};
  if (command.how.save_setup) {
    check_output(lattice, "--save-setup", *command.how.save_setup,
                 {gauge, {"the sources", source}, {"the solutions", out}});
  }
  if (out) {
    check_output(lattice, "--out", *out, {gauge, {"the set-up", command.multigrid.load}});
  }
}

Propagated propagate(const Fermion& fermion, const Propagation& how, const MultigridOptions& levels,
                     const Common& common, ProgressLine& progress, const QuarkSources& sources) {
  const FineOperator d = fermion.fine();
  const Action action = fermion.action();
  const Method method = method_of(how, action);
  const bool is_staggered = action == Action::staggered;
  const bool even_odd = has_even_extents(d.lattice()) && (!is_staggered || d.mass() != 0);
  const bool is_positive = is_staggered && even_odd;
  const double tolerance =
      how.tolerance.value_or(common.precision == Precision::f64 ? 1e-10 : 1e-6);
  SolverOptions options{.method = method == Method::cgnr && is_positive ? Method::cg : method,
                        .tolerance = tolerance,
                        .max_iterations = how.max_iterations,
                        .basis = how.basis,
                        .progress = progress.of_solves(),
                        .slice_tolerance = how.slice_tolerance.value_or(
                            std::max(tolerance, common.precision == Precision::f64 ? 1e-7 : 1e-6)),
                        .heavy_quark_tolerance = how.heavy_quark_tolerance};
  const Stopwatch clock;
  const Fermion inner = method == Method::gcr ? fermion.in_f32() : inner_of(fermion, common);
  std::optional<Multigrid> multigrid;
  Solved solved{std::vector<double>(static_cast<std::size_t>(d.lattice().extents()[3]))};
  double setup_seconds = 0;
  try {
    if (method == Method::gcr) {
      multigrid = multigrid_of(fermion, levels, common, progress);
    }
    const Stopwatch saving;
    if (multigrid && how.save_setup) {
      progress.stage("writing " + how.save_setup->string());
      multigrid->save(*how.save_setup);
    }
    const double save_seconds = saving.seconds();
    options.sources =
        evened_batch(sources.count, largest_batch(how, fermion, inner.fine(), method));
    const auto krylov = [&] {
      return even_odd ? Solver(d, SchurOperator(inner.fine()), options)
                      : Solver(d, inner.fine(), options);
    };
    const Solver solver = multigrid ? multigrid->solver(options) : krylov();
    setup_seconds = clock.seconds() - save_seconds;
    solve_all(solved, solver, action, progress, sources);
  } catch (const SingularClover& error) { // in the set-up; a solve reports it by itself
    solved.worst = {SolveStatus::singular, 0, 1, {1}, error.site()};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(std::string(error.what()) + " (a smaller --batch needs less)");
  }
  progress.clear();

  SolveReport worst = solved.worst.value_or(SolveReport{});
  if (!how.slice_tolerance && how.heavy_quark_tolerance == 0 &&
      worst.status == SolveStatus::stagnated && worst.true_residual <= tolerance) {
    worst.status = SolveStatus::converged; // as far as was asked, and the warning has the rest
  }
  const bool converged = worst.status == SolveStatus::converged;
  const std::vector<int> doubtful =
      doubtful_slices(solved, worst, options.slice_tolerance, fermion, sources);
  if (converged && options.slice_tolerance > 0 && !doubtful.empty()) {
    progress.warn(sources.result + " may be inaccurate for t = " + ranges_of(doubtful) + ": " +
                  std::string(to_string(common.precision)) + " does not resolve those slices");
  }
  const VectorShape iterated{d.shape().n, inner.fine().shape().precision,
                             even_odd ? Parity::even : Parity::both, options.sources};
  worst.slice_residuals = counted_from(sources.first_slice, worst.slice_residuals);
  Json report = outcome_of(worst);
  report["seconds"] = solved.seconds;
  report["graph_launches"] = solved.graph_launches;
  report["setup_seconds"] = setup_seconds;
  report["solver"] = name_of(method, propagation_names());
  report["even_odd"] = even_odd;
  const HaloRoute route = inner.fine().route(iterated.parity, iterated.sources);
  report.update(inner.describe(iterated, route));
  report["precision"] = to_string(common.precision);
  report["warnings"] = progress.warnings();
  report["peak_bytes"] = d.lattice().context().counters().peak_device_bytes;
  std::string text = inner.summary(iterated, route);
  if (multigrid) {
    report.update(describe(*multigrid, solved.seconds));
    text += summary(*multigrid, setup_seconds, solved.seconds);
  }
  text += "\n" + verdict(worst, solved.seconds);
  if (const std::string tip = advice_on(worst, tolerance, method, common.precision); !tip.empty()) {
    report["advice"] = tip;
    text += "; " + tip;
  }
  return {
      {converged ? success : not_converged, worst.status < SolveStatus::not_finite, report, text},
      counted_from(sources.first_slice, solved.slice_squares)};
}

} // namespace halograph::cli
