#pragma once

#include "session.hpp"

namespace halograph::cli {

/// The operator as given, and where --links or --halo ask for less, a copy to iterate with.
struct System {
  CoarseOperator exact;
  std::optional<CoarseOperator> sloppy;
};

System make_system(const Lattice& lattice, const Common& common, int n, double kappa);
void set_links(System& system, const Source& links, const Source& clover);

struct Outcome {
  ExitStatus status;
  Json report;
  std::string text;
};

/// Solves with progress on standard error, unless the report is to be JSON.
Outcome solve(const System& system, const Vector& x, const Vector& b, GcrOptions options,
              const Common& common);

} // namespace halograph::cli
