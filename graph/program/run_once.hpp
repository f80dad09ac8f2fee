#pragma once

#include <halograph/graph/program.hpp>

namespace halograph::detail {

/// Runs what `record` adds once, with no capture. What can go straight onto the GPU's stream is not
/// waited for.
void start_once(const Context& context, const std::function<void(Program&)>& record);

/// The same, and waits. `done` may cut that wait short: a result shows in host memory some
/// microseconds before CUDA says that its kernel has ended.
void run_once(const Context& context, const std::function<void(Program&)>& record,
              const std::function<bool()>& done = {});

} // namespace halograph::detail
