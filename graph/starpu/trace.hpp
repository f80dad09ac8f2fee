#pragma once

// Traces for StarVZ. StarPU records them with FxT, a file for each rank.

#include "graph/starpu/runtime.hpp"

#include <filesystem>
#include <string_view>

namespace halograph::detail {

/// As 0xRRGGBB, by the stage that the task belongs to; 0 for one of a caller's own.
unsigned colour_of(std::string_view task);

/// Makes `folder`, clears it of an earlier trace, and writes StarVZ's config.yaml there. Throws
/// `InvalidArgument` if a trace cannot be made. Collective.
void prepare_trace(const std::filesystem::path& folder, const Communicator& communicator);

/// Gives a trace the ranks' numbers and a common time, as StarPU-MPI does where it runs. StarPU
/// must be tracing. Collective.
void align_traces(const Communicator& communicator);

/// Where a rank writes the times of the nodes inside its graphs.
std::filesystem::path stages_file(const std::filesystem::path& folder, int rank);

/// Keeps what happens in its lifetime out of the trace, if there is one. No work may be pending.
class TracePause {
public:
  explicit TracePause(Runtime& runtime);
  TracePause(const TracePause&) = delete;
  TracePause& operator=(const TracePause&) = delete;
  ~TracePause();

private:
  Runtime* runtime_; ///< null if there is no trace
};

} // namespace halograph::detail
