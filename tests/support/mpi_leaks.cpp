// MPI does not free all that it takes to start and stop. These wrappers, through its profiling
// interface, keep that out of the leak check, which still sees what the library asks of MPI.

#ifdef __SANITIZE_ADDRESS__

#include "support/leaks.hpp"

#include <mpi.h>

int MPI_Init(int* argc, char*** argv) {
  const halograph::test::MayLeak unseen;
  return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const halograph::test::MayLeak unseen;
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize() {
  const halograph::test::MayLeak unseen;
  return PMPI_Finalize();
}

#endif
