// A set-up on links that drift as in HMC, kept up in each of four ways.

#include "coarse/solve.hpp"
#include "common/multigrid.hpp"
#include "fine/fine.hpp"

#include <dynamics.hpp>

#include <iomanip>
#include <sstream>

namespace halograph::cli {
namespace {

/// One way, and what it has cost.
class Keeper {
public:
  /// With no `way`, it takes the multigrid's advice.
  Keeper(const WilsonOperator& d, const MultigridOptions& options, std::optional<Upkeep> way,
         const SolverOptions& solves)
      : way_(way), multigrid_(d, options), solver_(multigrid_.solver(solves)) {}

  void follow() {
    const Stopwatch clock;
    const Upkeep done = keep_up();
    upkeep_seconds_ += clock.seconds();
    calls_.emplace_back(to_string(done));
  }

  void solve(const Vector& x, const Vector& b) {
    solve_seconds_ += timed_solve(solver_, x, b).seconds;
    const SolveReport report = solver_.report();
    if (report.status != SolveStatus::converged) {
      throw Error("with " + name() + ", a solve " + verdict(report, 0));
    }
    iterations_.push_back(report.iterations);
  }

  [[nodiscard]] std::string name() const {
    return way_ ? std::string(to_string(*way_)) : "maintain";
  }

  [[nodiscard]] Json report() const {
    return {{"upkeep_seconds", upkeep_seconds_},
            {"solve_seconds", solve_seconds_},
            {"calls", calls_},
            {"iterations", iterations_}};
  }

  [[nodiscard]] std::string summary() const {
    std::ostringstream line;
    line << '\n'
         << std::setw(9) << name() << std::setw(11) << rounded(upkeep_seconds_) << std::setw(11)
         << rounded(solve_seconds_) << std::setw(7) << iterations_.front() << std::setw(6)
         << iterations_.back();
    return line.str();
  }

private:
  Upkeep keep_up() {
    if (!way_) {
      return multigrid_.maintain();
    }
    const Upkeep way = *way_;
    switch (way) {
    case Upkeep::update: multigrid_.update(); break;
    case Upkeep::improve: multigrid_.improve(); break;
    case Upkeep::renew: multigrid_.renew(); break;
    }
    return way;
  }

  std::optional<Upkeep> way_;
  Multigrid multigrid_;
  Solver solver_;
  double upkeep_seconds_ = 0;
  double solve_seconds_ = 0;
  std::vector<std::string> calls_;
  std::vector<int> iterations_;
};

} // namespace

ExitStatus run(const BenchDrift& command) {
  const Context context = open_context(command.common);
  if (context.size() > 1) {
    throw InvalidArgument("bench drift moves the links on one rank, and so runs on one");
  }
  ProgressLine progress(context, command.common);
  const GaugeFile file = open_gauge(context, command.gauge, progress);
  auto d = load_fermion(context, command, file, progress).as<WilsonOperator>();
  const Lattice lattice = d.lattice();
  reference::Values links(static_cast<std::size_t>(volume(lattice.extents()) * 36));
  export_links(lattice, file.tiled_links, links.data());
  reference::Dynamics dynamics(lattice.extents(), std::move(links), command.beta, 1);

  const SolverOptions solves{.tolerance = command.common.precision == Precision::f64 ? 1e-10 : 1e-5,
                             .basis = Propagation().basis};
  std::vector<Keeper> keepers;
  for (const std::optional<Upkeep> way :
       {std::optional(Upkeep::update), {Upkeep::improve}, {Upkeep::renew}, {}}) {
    keepers.emplace_back(d, completed(command.multigrid, command.common, progress), way, solves);
  }
  const Vector x(lattice, d.shape());
  const Vector b(lattice, d.shape());
  std::vector<double> plaquettes;
  for (std::uint32_t seed = 1; std::ssize(plaquettes) <= command.steps;) {
    progress.stage("step " + std::to_string(plaquettes.size()) + " of " +
                   std::to_string(command.steps));
    if (!plaquettes.empty()) {
      dynamics.step(command.step);
      d.set_links(Source::memory(dynamics.links()));
      std::ranges::for_each(keepers, &Keeper::follow);
    }
    plaquettes.push_back(dynamics.plaquette());
    for (int i = 0; i < command.solves; ++i) {
      fill(b, Source::random(seed++));
      std::ranges::for_each(keepers, [&](Keeper& each) { each.solve(x, b); });
    }
  }
  progress.clear();

  Json report = describe(lattice, d.shape());
  report["plaquettes"] = plaquettes;
  std::string text = summary(lattice, d.shape().n,
                             counted(command.steps, "step") + " of " + rounded(command.step)) +
                     "\n           upkeep, s  solves, s  first  last iterations";
  for (const Keeper& each : keepers) {
    report[each.name()] = each.report();
    text += each.summary();
  }
  print(context, command.common, report, text);
  return success;
}

} // namespace halograph::cli
