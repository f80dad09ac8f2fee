#pragma once

// What the command line can ask for. Each `run` returns the exit status.

#include <halograph/halograph.hpp>

#include <filesystem>
#include <optional>

namespace halograph::cli {

enum ExitStatus : std::uint8_t { success = 0, failure = 1, bad_input = 2, not_converged = 3 };

/// The options that every command takes.
struct Common {
  ContextOptions context;
  LatticeOptions lattice;
  Form form = Form::automatic;
  Symmetry symmetry = Symmetry::detect;
  Precision precision = Precision::f64;
  std::optional<Precision> links;
  std::optional<Precision> halo;
  bool json = false;
  std::string arguments; ///< those that all ranks must have been given alike
};

struct Masses {
  double kappa = 1;
  double twisted = 0;
};

struct Apply {
  Common common;
  std::filesystem::path folder;
  std::filesystem::path in_a;
  std::optional<std::filesystem::path> in_b;
  std::filesystem::path out;
  Masses masses;
  Parity parity = Parity::both;
  ApplyOptions options;
};

struct Solve {
  Common common;
  std::filesystem::path folder;
  std::filesystem::path source;
  std::filesystem::path out;
  Masses masses;
  SolverOptions options;
  bool no_even_odd = false;
  std::optional<Method> method = Method::gcr; ///< none for multigrid
  MultigridOptions multigrid;
  std::optional<int> deflate;
};

struct Dot {
  Common common;
  std::filesystem::path x;
  std::filesystem::path y;
  std::filesystem::path out;
  bool reproducible = false;
};

struct Bench {
  Common common;
  Extents lattice{4, 4, 4, 4};
  int n = 48;
  int sources = 1;
  bool symmetric = false;
};

struct BenchOperator : Bench {
  bool schur = false;
  bool dagger = false;
};

struct BenchCalls : Bench {
  bool native = false;
};

struct BenchDot : Bench {
  std::array<int, 2> block{8, 8};
  bool reproducible = false;
};

struct BenchSolver : Bench {
  Method method = Method::gcr;
  int basis = 16;
  int iterations = 64;
};

enum class Action : std::uint8_t { wilson, staggered, domain_wall };

/// A Wilson quark has one of `kappa` and `mass`, and the others have the mass.
struct Quark {
  Action action = Action::wilson;
  std::optional<double> kappa = {};
  std::optional<double> mass = {};
  double csw = 0;
  std::optional<double> m5 = {};
  std::optional<int> ls = {};
  bool three_hop = false;
  std::optional<TimeBoundary> time_boundary =
      {}; ///< by default antiperiodic, or open as the links are
  BoundaryPhases theta{};
  double twisted_mass = 0;
  double space_hop = 1;
  std::optional<double> space_csw = {};
  double cf = 1;
};

struct BenchFine {
  Quark quark;
  Common common = {};
  Extents lattice{16, 16, 16, 16};
  int sources = 1;
  Terms terms = Terms::hop;
  bool dagger = false;
  bool schur = false;
  bool half = false; ///< and then the precision is f32
};

struct GaugeInput {
  std::filesystem::path path;
  bool ignore_mismatch = false;
  std::optional<Extents> extents;
};

struct Gauge {
  Common common;
  GaugeInput gauge;
  std::optional<std::filesystem::path> out;
};

/// A command that makes an operator of a gauge file.
struct OnGauge {
  Common common;
  GaugeInput gauge;
  Extents tile{1, 1, 1, 1};
  Quark quark;
  MultigridOptions multigrid;
};

/// How a quark's sources are solved for.
struct Propagation {
  std::optional<Method> method = {}; ///< as in `propagation_names`; by default the action's best
  std::optional<double> tolerance = {};
  std::optional<double> slice_tolerance = {};
  double heavy_quark_tolerance = 0;
  int max_iterations = 10000;
  int basis = 4;
  std::optional<int> batch = {}; ///< by default from the free memory
  std::optional<std::filesystem::path> save_setup = {};
};

struct Propagating : OnGauge {
  Propagation how;
};

struct Pion : Propagating {
  std::optional<Extents> source_site;
};

struct Invert : Propagating {
  std::filesystem::path source;
  std::filesystem::path out;
};

struct BenchDrift : OnGauge {
  double beta = 6;
  double step = 0.025;
  int steps = 40;
  int solves = 4; ///< after each
};

struct Coarsen : OnGauge {
  std::filesystem::path out;
};

struct Example {
  Common common;
  Extents lattice{4, 4, 8, 8};
};

struct Info {
  Common common;
  std::optional<Extents> lattice;
};

ExitStatus run(const Apply& command);
ExitStatus run(const Solve& command);
ExitStatus run(const Dot& command);
ExitStatus run(const BenchOperator& command);
ExitStatus run(const BenchCalls& command);
ExitStatus run(const BenchDot& command);
ExitStatus run(const BenchSolver& command);
ExitStatus run(const BenchFine& command);
ExitStatus run(const BenchDrift& command);
ExitStatus run(const Gauge& command);
ExitStatus run(const Pion& command);
ExitStatus run(const Invert& command);
ExitStatus run(const Coarsen& command);
ExitStatus run(const Example& command);
ExitStatus run(const Info& command);

} // namespace halograph::cli
