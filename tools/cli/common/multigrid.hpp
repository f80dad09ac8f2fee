#pragma once

// What the commands with multigrid share.

#include "common/progress.hpp"

namespace halograph::cli {

/// With --links, and with the set-up shown on `progress`.
MultigridOptions completed(MultigridOptions options, const Common& common, ProgressLine& progress);

/// Warns if the last level is not solved as `asked`.
void check_coarsest(const Multigrid& multigrid, Coarsest asked, ProgressLine& progress);

/// Throws if any is given.
void refuse_multigrid_options(const MultigridOptions& options);

/// One entry, or line, for each coarse level.
Json describe_levels(const Multigrid& multigrid);
std::string summary_of_levels(const Multigrid& multigrid);

/// Those, what has been chosen, and where the `seconds` of its solves have gone.
Json describe(const Multigrid& multigrid, double seconds);
std::string summary(const Multigrid& multigrid, double setup_seconds, double seconds);

} // namespace halograph::cli
