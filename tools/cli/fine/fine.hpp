#pragma once

// What the commands on gauge fields share.

#include "common/progress.hpp"
#include "fine/fermion.hpp"

namespace halograph::cli {

/// Warns of what is odd in the file, and of each mismatch that it has been told to ignore.
GaugeFile open_gauge(const Context& context, const GaugeInput& input, ProgressLine& progress);

/// With the links of a file, repeated as --tile asks.
Fermion load_fermion(const Context& context, const OnGauge& command, ProgressLine& progress);

Multigrid set_up(const WilsonOperator& d, MultigridOptions options, const Common& common,
                 ProgressLine& progress);

/// One entry, or line, for each coarse level.
Json describe(const Multigrid& multigrid);
std::string summary(const Multigrid& multigrid);

} // namespace halograph::cli
