#pragma once

// The MPI of this process.

#include <string>

namespace halograph::detail {

/// Unless it is running. Throws if it cannot serve several threads.
void start_mpi();

/// Whether MPI has been started and not yet finalised.
bool mpi_is_running();

/// Whether the MPI that is running would take `gpu_memory` for what it is.
bool mpi_is_cuda_aware(void* gpu_memory);

/// The first line of what the MPI library calls itself.
std::string mpi_version();

/// Throws unless `status` is `MPI_SUCCESS`.
void check_mpi(int status);

} // namespace halograph::detail
