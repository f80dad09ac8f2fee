#pragma once

// The MPI of this process.

#include <functional>
#include <string>

namespace halograph::detail {

/// Unless it is running. Throws if the calling thread may not use it.
void start_mpi();

/// Whether it has `MPI_THREAD_MULTIPLE`. If not, only the thread that calls the library may call
/// it.
bool mpi_serves_all_threads();

/// Whether MPI has been started and not yet finalised.
bool mpi_is_running();

/// What a library says of itself. The headers cannot, since the one that runs may be another of the
/// same ABI.
struct MpiLibrary {
  std::string version;
  std::function<void*(const char*)> symbol;

  template <class Symbol>
  [[nodiscard]] Symbol* find(const char* name) const {
    return reinterpret_cast<Symbol*>(symbol(name));
  }

  /// Whether it would take `gpu_memory` for what it is.
  [[nodiscard]] bool is_cuda_aware(void* gpu_memory) const;
};

MpiLibrary running_mpi();

/// The first line of what the MPI library calls itself.
std::string mpi_version();

/// Throws unless `status` is `MPI_SUCCESS`.
void check_mpi(int status);

} // namespace halograph::detail
