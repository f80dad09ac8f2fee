#pragma once

#include "common/commands.hpp"

#include <string>
#include <variant>

namespace halograph::cli {

/// The text of --help or --version.
struct Print {
  std::string text;
};

using Command =
    std::variant<Print, Apply, Solve, Dot, BenchOperator, BenchCalls, BenchDot, BenchSolver,
                 BenchFine, BenchDrift, Gauge, Pion, Invert, Coarsen, Example, Info>;

/// Throws `InvalidArgument`.
Command parse(int argc, const char* const* argv);

} // namespace halograph::cli
