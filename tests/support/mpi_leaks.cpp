// MPI does not free all that it takes to start and stop. These wrappers, through its profiling
// interface, keep that out of the leak check, which still sees what the library asks of MPI.

#ifdef __SANITIZE_ADDRESS__

#include <mpi.h>
#include <sanitizer/lsan_interface.h>

int MPI_Init(int* argc, char*** argv) {
  const __lsan::ScopedDisabler unseen;
  return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const __lsan::ScopedDisabler unseen;
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize() {
  const __lsan::ScopedDisabler unseen;
  return PMPI_Finalize();
}

#endif
