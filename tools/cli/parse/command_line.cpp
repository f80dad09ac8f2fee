#include "parse/command_line.hpp"

#include "parse/common_options.hpp"
#include "parse/gauge_options.hpp"

namespace halograph::cli {
namespace {

void add_masses(CLI::App& app, Masses& masses) {
  constexpr double lowest = std::numeric_limits<double>::lowest();
  add_number(app, "--kappa", masses.kappa, lowest, "a finite number", "Factor of the hop term")
      ->default_str("1");
  add_number(app, "--twisted-mass", masses.twisted, lowest, "a finite number",
             "Adds +-i times this to the two chiral blocks of X")
      ->default_str("0");
}

void add_operator(CLI::App& app, std::filesystem::path& folder) {
  add_path(app, "--operator", folder, "DIR", "Folder with links.npy and clover.npy")->required();
}

void add_lattice(CLI::App& app, Extents& lattice) {
  add_extents(app, "--lattice", lattice, "Global extents")->default_str(to_text(lattice));
}

void add_sources(CLI::App& app, int& count) {
  const auto sources = [](const std::string& text) { return to_number(text, 1, 4096); };
  add_converted(app, "--rhs", count, "a whole number from 1 to 4096", sources,
                "Right-hand sides, which one unit of time is for together")
      ->type_name("INT")
      ->default_str("1");
}

void add_bench(CLI::App& app, Bench& command) {
  command.common.precision = Precision::f32;
  add_lattice(app, command.lattice);
  add_count(app, "--n", command.n, 2, "Complex numbers a site: even, up to 256");
  add_sources(app, command.sources);
  app.add_flag("--symmetric", command.symmetric, "Make the random operator a symmetric one");
}

void add_basis(CLI::App& app, int& basis) {
  add_count(app, "--basis", basis, 1, "Steps between restarts: up to 256, or 32 for ca-gcr");
}

void add_reproducible(CLI::App& app, bool& reproducible) {
  app.add_flag("--reproducible", reproducible, "The same bits for every grid and number of ranks");
}

void declare(CLI::App& app, Apply& command) {
  add_operator(app, command.folder);
  add_path(app, "--in", command.in_a, "FILE", "Input, of shape ([R,] T, Z, Y, X, N)")->required();
  add_path(app, "--in-b", command.in_b, "FILE", "Input of the clover term; by default --in");
  add_path(app, "--out", command.out, "FILE", "Where to write the result")->required();
  add_masses(app, command.masses);
  add_choice(app, "--terms", command.options.terms,
             Names<Terms>{{"all", Terms::all}, {"hop", Terms::hop}, {"clover", Terms::clover}},
             "The hop term alone keeps its factor -kappa");
  app.add_flag("--dagger", command.options.dagger, "Apply the adjoint");
  add_choice(app, "--parity", command.parity,
             Names<Parity>{{"even", Parity::even}, {"odd", Parity::odd}},
             "Write this parity, and zeros on the other");
  add_converted(app, "--comm-dim", command.options.comm_dim, "four of 0 or 1, as in 1,1,1,0",
                number_list<bool>(0, 1), "0 drops the hops between domains in that dimension")
      ->type_name("X,Y,Z,T")
      ->default_str("1,1,1,1");
  app.footer(R"(Examples:
  halograph apply --operator DIR --in a.npy --out b.npy --kappa 0.125
  halograph apply --operator DIR --in a.npy --out b.npy --terms hop --parity odd --dagger
  halograph apply --operator DIR --in a.npy --out b.npy --precision f32 --links i16)");
}

void add_solver(CLI::App& app, Solve& command) {
  Names<std::optional<Method>> names{{"multigrid", std::nullopt}};
  std::ranges::copy(method_names(), std::inserter(names, names.begin()));
  add_choice(app, "--solver", command.method, names,
             "A Krylov method, a dense inverse, or multigrid")
      ->default_str("gcr");
}

void declare(CLI::App& app, Solve& command) {
  add_operator(app, command.folder);
  add_path(app, "--source", command.source, "FILE",
           "Right-hand sides, of shape ([R,] T, Z, Y, X, N)")
      ->required();
  add_path(app, "--out", command.out, "FILE", "Where to write the solution")->required();
  add_masses(app, command.masses);
  add_tolerance(app, "--tol", command.options.tolerance,
                "For the true residual, relative to the source")
      ->default_str("1e-10");
  add_tolerance(app, "--slice-tol", command.options.slice_tolerance,
                "For each time slice's own; by default none");
  add_tolerance(app, "--heavy-quark-tol", command.options.heavy_quark_tolerance,
                "For the heavy-quark residual; by default none");
  add_solver(app, command);
  add_deflate(app, command.deflate,
              "Find so many low modes first, and leave them out; multigrid chooses by itself");
  add_basis(app, command.options.basis);
  add_count(app, "--max-iterations", command.options.max_iterations, 0, "Stop after so many");
  app.add_flag("--no-even-odd", command.no_even_odd,
               "Iterate on the full system, as is always done where an extent is odd");
  add_multigrid(app, command.multigrid);
  add_coarsest(app, command.multigrid);
  app.footer(
      R"(--links and --halo set the precision of the inner iteration only: the answer meets --tol for
the operator as given. A solve that does not converge writes its last iterate and exits with 3;
with a singular clover term or a solution out of range, it writes nothing. Multigrid takes its
halos' precision from --links.

Examples:
  halograph solve --operator DIR --source b.npy --out x.npy
  halograph solve --operator DIR --source b.npy --out x.npy --solver ca-gcr --basis 8 --links i16
  halograph solve --operator DIR --source b.npy --out x.npy --solver multigrid
  mpirun -np 2 halograph solve --operator DIR --source b.npy --out x.npy --grid 1,1,2,2)");
}

void declare(CLI::App& app, Dot& command) {
  add_path(app, "--x", command.x, "FILE", "Vectors, of shape (R, T, Z, Y, X, N) or one without R")
      ->required();
  add_path(app, "--y", command.y, "FILE", "Likewise")->required();
  add_path(app, "--out", command.out, "FILE", "Where to write G[i, j] = sum conj(x_i) y_j")
      ->required();
  add_reproducible(app, command.reproducible);
  app.footer(R"(Example:
  mpirun -np 2 halograph dot --x xs.npy --y ys.npy --out g.npy --reproducible)");
}

void declare(CLI::App& app, BenchOperator& command) {
  add_bench(app, command);
  app.add_flag("--dagger", command.dagger, "Apply the adjoint");
  app.footer(R"(Examples:
  halograph bench apply --lattice 8,8,8,8 --self-halo --form split --json
  halograph bench schur --lattice 8,8,8,8 --n 48 --links i16 --rhs 16)");
}

void declare(CLI::App& app, BenchCalls& command) {
  add_bench(app, command);
  app.add_flag("--native", command.native, "Copy from and to QUDA's native GPU order");
  app.footer("Example:\n  halograph bench calls --lattice 8,8,8,8 --links i16");
}

void declare(CLI::App& app, BenchDot& command) {
  add_bench(app, command);
  add_converted(app, "--block", command.block, "two whole numbers from 1 to 4096, as in 8,8",
                number_list<int, 2>(1, 4096), "How many x and how many y")
      ->type_name("M,N")
      ->default_str("8,8");
  add_reproducible(app, command.reproducible);
  app.footer("Example:\n  halograph bench dot --lattice 8,8,8,8 --block 16,16");
}

void declare(CLI::App& app, BenchSolver& command) {
  add_bench(app, command);
  add_basis(app, command.basis);
  const auto steps = [](const std::string& text) { return to_number(text, 1, 65536); };
  add_converted(app, "--iterations", command.iterations, "a whole number from 1 to 65536", steps,
                "The steps of a solve")
      ->type_name("INT")
      ->default_str("64");
  app.footer(R"(Examples:
  halograph bench gcr --lattice 4,4,4,4 --links i16 --iterations 6
  halograph bench ca-gcr --lattice 8,8,8,8 --links i16 --basis 8)");
}

void declare(CLI::App& app, BenchFine& command) {
  command.common.precision = Precision::f32;
  add_lattice(app, command.lattice);
  add_sources(app, command.sources);
  if (command.quark.action == Action::staggered) {
    app.add_flag("--three-hop", command.quark.three_hop, "With three-hop links too");
  } else if (command.quark.action == Action::domain_wall) {
    add_ls(app, command.quark.ls);
  }
  app.footer("Example:\n  halograph bench " + app.get_name() + " --lattice 16,16,16,16 --rhs 3");
  if (command.schur) {
    return;
  }
  add_choice(app, "--terms", command.terms, Names<Terms>{{"hop", Terms::hop}, {"all", Terms::all}},
             "All adds what stays within a site: the mass, and hops in a fifth dimension")
      ->default_str("hop");
  app.add_flag("--dagger", command.dagger, "Apply the adjoint");
}

/// In place of the common --precision.
void offer_half(CLI::App& app, BenchFine& command) {
  const auto assign = [&](const std::string& text) {
    command.half = text == "half";
    command.common.precision = text == "f64" ? Precision::f64 : Precision::f32;
    return command.half || text == "f64" || text == "f32";
  };
  app.remove_option(app.get_option("--precision"));
  app.add_option_function<std::string>(
         "--precision",
         [assign](const std::string& text) {
           if (!assign(text)) {
             throw InvalidArgument("--precision: '" + text + "' is not one of f64|f32|half");
           }
         },
         "Of vectors and links; half is the 16-bit format of multigrid's smoother")
      ->type_name("f64|f32|half")
      ->default_str("f32");
}

void declare(CLI::App& app, Gauge& command) {
  add_gauge(app, "FILE", command.gauge);
  add_path(app, "--out", command.out, "FILE",
           "Where to write the links, of shape (T, Z, Y, X, 4, 3, 3)");
  app.footer("Examples:\n  halograph gauge config.lime --json\n  halograph gauge config.lime --out "
             "links.npy");
}

void declare(CLI::App& app, Pion& command) {
  add_converted(app, "--source-site", command.source_site,
                "four whole numbers from 0 up, as in 0,0,0,4",
                number_list<int>(0, std::numeric_limits<int>::max()), "By default the origin")
      ->type_name("X,Y,Z,T");
  add_propagating(app, command, "one of 1, 2, 3, 4, 6 and 12",
                  [](int batch) { return 12 % batch == 0; });
  app.footer(
      R"(C(t) is the sum of |S|^2 over a time slice, for the twelve point sources at one site, or for
staggered the three; t counts from there. The answer meets --tol in --precision, and --slice-tol keeps
the far slices of a steep C(t) right; a warning names any where the precision forbids that. All solvers
are even-odd, and cg is on the normal equations unless the action is staggered. Multigrid iterates in
f32, with --smoother on the fine level, --links on the coarse ones and --halo on all but a smoother in
half. The other solvers iterate in f32 too, unless --links or --halo is f64. For a heavy quark they are
faster, since they need no set-up.

Examples:
  halograph pion --gauge config.lime --action wilson --kappa 0.125 --csw 1.5 --solver bicgstab
  halograph pion --gauge config.lime --mass -0.3 --csw 1 --vectors 24,32
  halograph pion --gauge config.lime --action staggered --mass 0.05
  halograph pion --gauge config.lime --action dwf --mass 0.1 --m5 1.8 --ls 12)");
}

void declare(CLI::App& app, Invert& command) {
  add_path(app, "--source", command.source, "FILE",
           "Of shape ([R,] T, Z, Y, X, 12), or with 3 for staggered")
      ->required();
  add_path(app, "--out", command.out, "FILE", "Where to write the solutions, in the same shape")
      ->required();
  add_propagating(app, command, "a whole number from 1 to 4096",
                  [](int /*batch*/) { return true; });
  app.footer(
      R"(The 12 are 3 spin + colour, in the DeGrand-Rossi basis. The files are read and written a batch at a
time, and the solvers are those of pion. If a solve does not converge, its last iterate is written and
the exit status is 3; with a singular clover term or a solution out of range, nothing is written.

Examples:
  halograph invert --gauge config.lime --kappa 0.125 --csw 1.5 --source b.npy --out x.npy
  halograph invert --gauge config.lime --kappa 0.137 --csw 1.74 --twisted-mass 0.002 --theta 0,0,0,1 \
    --time-boundary periodic --source b.npy --out x.npy --save-setup config.setup)");
}

void declare(CLI::App& app, BenchDrift& command) {
  add_gauge_operator(app, command, {{"wilson", Action::wilson}});
  add_number(app, "--beta", command.beta, 0.0, "a number from 0 up",
             "Of the gauge action that moves the links")
      ->default_str("6");
  const auto size = [](const std::string& text) { return to_number(text, 0.0, 0.2); };
  add_converted(app, "--step", command.step, "a number from 0 to 0.2", size,
                "Of the leapfrog, in units of molecular-dynamics time")
      ->type_name("NUMBER")
      ->default_str("0.025");
  add_count(app, "--steps", command.steps, 1, "So many");
  add_count(app, "--solves", command.solves, 1, "Of one random source, after each step");
  add_multigrid(app, command.multigrid);
  add_smoother(app, command.multigrid);
  add_coarsest(app, command.multigrid);
  app.footer(
      "Example:\n  halograph bench drift --gauge config.lime --beta 6 --kappa 0.134 --csw 1.769");
}

void declare(CLI::App& app, Coarsen& command) {
  add_gauge_operator(app, command, {{"wilson", Action::wilson}});
  add_path(app, "--out", command.out, "DIR", "Folder for links.npy and clover.npy")->required();
  add_multigrid(app, command.multigrid);
  add_smoother(app, command.multigrid);
  app.footer(
      R"(It writes the last level, which by default is the first coarse one, for kappa = 1. A twisted mass is
left out, so give it to solve and apply too.

Example:
  halograph coarsen --gauge config.lime --kappa 0.125 --csw 1.5 --block 4,4,4,4 --out DIR)");
}

void declare(CLI::App& app, Example& command) {
  add_lattice(app, command.lattice);
  app.footer(R"(Example:
  mpirun -np 2 halograph example --lattice 4,4,4,8)");
}

void declare(CLI::App& app, Info& command) {
  add_extents(app, "--lattice", command.lattice, "Also show how this would be cut");
  app.footer(R"(Example:
  mpirun -np 4 halograph info --lattice 8,8,8,16)");
}

} // namespace

Command parse(int argc, const char* const* argv) {
  CLI::App app("The coarse grid of lattice-QCD multigrid, on CPUs, GPUs and MPI.", "halograph");
  app.set_version_flag("--version", "halograph " + std::string(version));
  app.require_subcommand(0, 1);
  app.footer(R"(Examples:
  halograph example
  halograph pion --gauge config.lime --kappa 0.125 --csw 1.5 --solver multigrid
  halograph solve --operator DIR --source b.npy --out x.npy
  mpirun -np 2 halograph apply --operator DIR --in a.npy --out b.npy --dagger
  halograph bench apply --lattice 8,8,8,8 --n 48 --links i16

'halograph COMMAND --help' lists a command's options.
Exit status: 0 success, 2 bad input or usage, 3 no convergence, 1 anything else.)");

  std::optional<Command> chosen;
  const auto add_command = [&](CLI::App& parent, const char* name, auto& command,
                               const char* help) {
    CLI::App& sub = *parent.add_subcommand(name, help);
    declare(sub, command);
    add_common(sub, command.common);
    sub.callback([&] {
      command.common.arguments = shared_arguments(sub);
      chosen = command;
    });
    return &sub;
  };
  Apply apply;
  Solve solve;
  Dot dot;
  BenchOperator bench_apply;
  BenchOperator bench_schur;
  bench_schur.schur = true;
  BenchCalls bench_calls;
  BenchDot bench_dot;
  BenchSolver bench_gcr;
  BenchSolver bench_ca_gcr;
  bench_ca_gcr.method = Method::ca_gcr;
  BenchFine bench_wilson{{Action::wilson}};
  BenchFine bench_wilson_schur{.quark = {Action::wilson}, .schur = true};
  BenchFine bench_staggered{{Action::staggered}};
  BenchFine bench_dwf{{Action::domain_wall}};
  BenchDrift bench_drift;
  Gauge gauge;
  Pion pion;
  Invert invert;
  Coarsen coarsen;
  Example example;
  Info info;
  add_command(app, "apply", apply, "Apply a coarse operator to vectors");
  add_command(app, "solve", solve, "Solve a coarse system");
  add_command(app, "dot", dot, "Take the dots of two sets of vectors");
  add_command(app, "gauge", gauge, "Check a gauge file, and show its plaquette");
  add_command(app, "pion", pion, "Take the pion correlator on a gauge file");
  add_command(app, "invert", invert, "Solve for sources of your own on a gauge file");
  add_command(app, "coarsen", coarsen, "Write the coarse operator of a gauge file");
  CLI::App& bench = *app.add_subcommand("bench", "Time an operation on random data, and check it");
  bench.footer("Example:\n  halograph bench apply --lattice 8,8,8,8 --n 48 --links i16");
  add_command(bench, "apply", bench_apply, "Hop and clover terms on all sites, in a chain");
  add_command(bench, "schur", bench_schur, "The symmetric even Schur operator, in a chain");
  add_command(bench, "calls", bench_calls, "Single calls on a driver's own arrays");
  add_command(bench, "dot", bench_dot, "A block of dots, until it is on the host");
  add_command(bench, "gcr", bench_gcr, "A whole even-odd solve, divided by its steps");
  add_command(bench, "ca-gcr", bench_ca_gcr, "Likewise");
  offer_half(
      *add_command(bench, "wilson", bench_wilson, "The Wilson hop term on all sites, in a chain"),
      bench_wilson);
  offer_half(*add_command(bench, "wilson-schur", bench_wilson_schur,
                          "The symmetric even Wilson-clover operator, in a chain"),
             bench_wilson_schur);
  add_command(bench, "staggered", bench_staggered,
              "The staggered hop term on all sites, in a chain");
  add_command(bench, "dwf", bench_dwf, "The domain wall's, on all slices, likewise");
  add_command(bench, "drift", bench_drift,
              "A multigrid set-up kept up on links that drift as in HMC");
  bench.require_subcommand(0, 1);
  add_command(app, "example", example,
              "Take a pion correlator on a generated field, with multigrid");
  add_command(app, "info", info, "Show where the ranks would run, and the usable halo policies");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return Print{text.str()};
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(std::string(error.what()) + " (see --help)");
  }
  if (!chosen) {
    throw InvalidArgument(
        bench ? "bench needs what to time: apply, schur, calls, dot, gcr, ca-gcr, "
                "wilson, staggered, dwf or drift (see --help)"
              : "a command is needed: apply, solve, dot, gauge, pion, invert, coarsen, "
                "bench, example or info (see --help)");
  }
  return *chosen;
}

} // namespace halograph::cli
