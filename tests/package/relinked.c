/* Calls the drop-in library from C, and leaves it alive at MPI_Finalize, as tmLQCD does. On unit
 * links a constant is an eigenvector, with the mass 1 as its eigenvalue. */

#include <DDalphaAMG.h>

#include <math.h>
#include <stddef.h>

enum { sites = 256 };

int main(void) {
  static double links[sites * 4][9][2];
  static double b[sites * 24];
  static double x[sites * 24];
  DDalphaAMG_init init = {.comm_cart = MPI_COMM_WORLD,
                          .global_lattice = {4, 4, 4, 4},
                          .procs = {1, 1, 1, 1},
                          .number_of_levels = 2,
                          .kappa = 0.1};
  DDalphaAMG_parameters parameters;
  DDalphaAMG_status status;
  int wrong = 0;
  for (int i = 0; i < sites * 4; ++i) {
    links[i][0][0] = links[i][4][0] = links[i][8][0] = 1;
  }
  for (int i = 0; i < sites * 24; ++i) {
    b[i] = i % 24;
  }
  MPI_Init(NULL, NULL);
  DDalphaAMG_initialize(&init, &parameters, &status);
  DDalphaAMG_set_configuration(links[0][0], &status);
  DDalphaAMG_setup(&status);
  DDalphaAMG_solve(x, b, 1e-12, &status);
  MPI_Finalize();
  for (int i = 0; i < sites * 24; ++i) {
    wrong += !(fabs(x[i] - b[i]) < 1e-8);
  }
  return status.success == 1 && wrong == 0 ? 0 : 1;
}
