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
  Precision precision = Precision::f64;
  std::optional<Precision> links;
  std::optional<Precision> halo;
  bool json = false;
};

struct Apply {
  Common common;
  std::filesystem::path folder;
  std::filesystem::path in_a;
  std::optional<std::filesystem::path> in_b;
  std::filesystem::path out;
  double kappa = 1;
  Parity parity = Parity::both;
  ApplyOptions options;
};

struct Solve {
  Common common;
  std::filesystem::path folder;
  std::filesystem::path source;
  std::filesystem::path out;
  double kappa = 1;
  GcrOptions options;
};

struct BenchApply {
  Common common;
  Extents lattice{4, 4, 4, 4};
  int n = 48;
  bool dagger = false;
};

struct Example {
  Common common;
  Extents lattice{4, 4, 4, 4};
  int n = 48;
};

ExitStatus run(const Apply& command);
ExitStatus run(const Solve& command);
ExitStatus run(const BenchApply& command);
ExitStatus run(const Example& command);

} // namespace halograph::cli
