/* The driver's own fine level: Wilson fermions in a random U(1) field, split among the ranks in t.
 *
 *     D = 1 - kappa sum_mu [(1 - gamma_mu) U_mu(x) delta_+mu + (1 + gamma_mu) U_mu(x-mu)*
 * delta_-mu]
 *
 * Spins 0 and 1 have one chirality, and 2 and 3 the other. */

#ifndef FINE_H
#define FINE_H

#include <mpi.h>

#include <complex.h>

enum { L = 8, LT = 4, SPINS = 4, SLICE = L * L * L, SITES = SLICE * LT, SIZE = SITES * SPINS };

/* A rank's sites with x fastest, and then the halos: the slices t = LT and t = -1. */
typedef struct {
  double complex v[SIZE + 2 * SLICE * SPINS];
} Field;

typedef struct {
  MPI_Comm cart;
  int first_t;
  double kappa;
  double complex u[SITES + 2 * SLICE][4];
} Fine;

void fine_init(Fine* d, MPI_Comm cart, double kappa);

int coordinate(int site, int mu);

/* The site at `step` = 1 or -1 in dimension mu, which may be in a halo. */
int neighbour(int site, int mu, int step);

/* Spin s of (1 + sign gamma_mu) psi. */
double complex project_spin(const double complex psi[SPINS], int s, int mu, int sign);

void fill_halos(const Fine* d, Field* f);
void fine_apply(const Fine* d, Field* out, Field* in);

void randomise(const Fine* d, Field* f, unsigned seed);
double complex dot(const Fine* d, const Field* x, const Field* y);
void axpy(double complex a, const Field* x, Field* y);

/* Takes minimal-residual steps on x, whose residual r is and remains. */
void smooth(const Fine* d, Field* x, Field* r, int steps);

#endif
