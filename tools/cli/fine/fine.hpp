#pragma once

// What the commands on gauge fields share.

#include "common/progress.hpp"
#include "fine/fermion.hpp"

namespace halograph::cli {

/// Warns of what is odd in the file, and of each mismatch that it has been told to ignore.
GaugeFile open_gauge(const Context& context, const GaugeInput& input, ProgressLine& progress);

/// With the links of a file, repeated as --tile asks.
Fermion load_fermion(const Context& context, const OnGauge& command, ProgressLine& progress);
Fermion load_fermion(const Context& context, const OnGauge& command, const GaugeFile& file,
                     ProgressLine& progress);

} // namespace halograph::cli
