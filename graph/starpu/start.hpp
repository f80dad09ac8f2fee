#pragma once

#include "graph/starpu/runtime.hpp"

namespace halograph::detail {

/// Starts StarPU, and StarPU-MPI unless `comm` is null.
void start_starpu(MPI_Comm comm, const Runtime::Request& request);

/// Takes a share in the program's StarPU, which keeps it running until `starpu_shutdown`.
void join_starpu();

/// Those of the StarPU that is running.
Runtime::Workers starpu_workers();

} // namespace halograph::detail
