#pragma once

#include "graph/runtime.hpp"

namespace halograph::detail {

/// Starts what the caller has not of StarPU and StarPU-MPI, and takes a share in a running StarPU,
/// which keeps it from stopping. Throws if things are not as `request` says.
void start_starpu(MPI_Comm comm, const Runtime::Request& request);

/// Those of the StarPU that is running.
Runtime::Workers starpu_workers();

} // namespace halograph::detail
