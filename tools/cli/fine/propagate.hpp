#pragma once

// Solves for the sources of a quark on a gauge field, a batch at a time.

#include "coarse/solve.hpp"
#include "fine/fine.hpp"

namespace halograph::cli {

/// Both take four-dimensional fields, and the number of the batch's first source. A last batch may
/// have room for more than there are, which stays zero.
struct QuarkSources {
  int count;
  std::function<void(const Vector& b, int first)> fill;
  std::function<void(const Vector& x, int first)> take;
  std::string result;    ///< what a warning calls it
  int first_slice = 0;   ///< from which the report counts time
  bool is_point = false; ///< so that no slice of x is truly zero
};

struct Propagated {
  Outcome outcome;
  std::vector<double> slice_squares; ///< of all solutions
};

/// The spins and colours of a quark.
int quark_numbers(Action action);

/// Before the work: throws for options that do not go together.
void check(const Propagating& command);

/// The same for a file that cannot be written, or would replace another of the command's.
void check_outputs(const Lattice& lattice, const Propagating& command,
                   const std::optional<std::filesystem::path>& source = {},
                   const std::optional<std::filesystem::path>& out = {});

Propagated propagate(const Fermion& fermion, const Propagation& how, const MultigridOptions& levels,
                     const Common& common, ProgressLine& progress, const QuarkSources& sources);

} // namespace halograph::cli
