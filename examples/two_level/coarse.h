/* The coarse level, which is all that this driver has halograph do. */

#ifndef COARSE_H
#define COARSE_H

#include <halograph/halograph.h>

#include <complex.h>

typedef struct {
  halograph_context* context;
  halograph_lattice* lattice;
  halograph_operator* m;
  halograph_operator* schur;
  halograph_solver* solver;
  halograph_vector* x;
  halograph_vector* b;
} Coarse;

/* `cart` is a Cartesian communicator over x, y, z and t. Y and X are in MILC order. */
Coarse coarse_create(MPI_Comm cart, const int ranks[4], const int extents[4], int n, double kappa,
                     const float complex* y, const float complex* x);

/* Vectors are in space-spin-colour order. A solve gives its iterations. */
int coarse_solve(const Coarse* c, float complex* x, const float complex* b);
void coarse_apply(const Coarse* c, float complex* out, const float complex* in);

void coarse_destroy(const Coarse* c);

#endif
