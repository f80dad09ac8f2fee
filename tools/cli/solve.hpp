#pragma once

#include "session.hpp"

namespace halograph::cli {

/// The operator as given, and where --links or --halo ask for less, a copy to iterate with.
struct System {
  CoarseOperator exact;
  std::optional<CoarseOperator> sloppy;
};

System make_system(const Lattice& lattice, const Common& common, int n, const Masses& masses);
void set_links(System& system, const Source& links, const Source& clover);

struct Outcome {
  ExitStatus status;
  bool has_iterate; ///< some source of x is worth keeping
  Json report;
  std::string text;
};

/// Solves with progress on standard error, unless the report is to be JSON. `even_odd` is heeded
/// where the extents allow.
Outcome solve(const System& system, const Vector& x, const Vector& b, SolverOptions options,
              bool even_odd, const Common& common);

} // namespace halograph::cli
