#pragma once

#include "common/session.hpp"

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

struct SolveCost {
  double seconds;
  std::int64_t graph_launches; ///< of this rank
};

SolveCost timed_solve(const Solver& solver, const Vector& x, const Vector& b);

/// With the status and history of the worst, and the largest of each figure.
SolveReport worst_of(std::span<const SolveReport> reports);

/// How a solve has ended, as a line of text and as the first keys of a report.
std::string verdict(const SolveReport& report, double seconds);
Json outcome_of(const SolveReport& result);

inline bool has_even_extents(const Lattice& lattice) {
  return std::ranges::all_of(lattice.extents(), [](int extent) { return extent % 2 == 0; });
}

} // namespace halograph::cli
