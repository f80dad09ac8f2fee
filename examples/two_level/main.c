/* A two-level multigrid solver that has its own fine level, and hands the coarse one to halograph.
 * It runs on any number of ranks, and fails unless its checks pass. */

#include "coarse.h"
#include "transfer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BASIS = 8, MAX_ITERATIONS = 500 };

static Fine d;
static Transfer p;

static double norm(const Field* f) {
  return sqrt(creal(dot(&d, f, f)));
}

/* z is about D^-1 r: the coarse correction, if there is a coarse level, and then smoothing. */
static void cycle(const Coarse* coarse, Field* z, const Field* r) {
  static Field rest;
  static Field image;
  static float complex v[BLOCKS * N];
  memset(z, 0, sizeof *z);
  rest = *r;
  if (coarse != NULL) {
    restrict_to(&p, v, r);
    coarse_solve(coarse, v, v);
    prolong(&p, z, v);
    fine_apply(&d, &image, z);
    axpy(-1, &image, &rest);
  }
  smooth(&d, z, &rest, 4);
}

/* Flexible GCR from x = 0, to 1e-9. It gives the iterations. */
static int solve(const Coarse* coarse, Field* x, const Field* b) {
  static Field r;
  static Field z[BASIS];
  static Field image[BASIS];
  memset(x, 0, sizeof *x);
  r = *b;
  int iterations = 0;
  for (; iterations < MAX_ITERATIONS && norm(&r) > 1e-9 * norm(b); ++iterations) {
    const int k = iterations % BASIS;
    cycle(coarse, &z[k], &r);
    fine_apply(&d, &image[k], &z[k]);
    for (int j = 0; j < k; ++j) {
      const double complex beta = dot(&d, &image[j], &image[k]) / dot(&d, &image[j], &image[j]);
      axpy(-beta, &image[j], &image[k]);
      axpy(-beta, &z[j], &z[k]);
    }
    const double complex alpha = dot(&d, &image[k], &r) / dot(&d, &image[k], &image[k]);
    axpy(alpha, &z[k], x);
    axpy(-alpha, &image[k], &r);
  }
  return iterations;
}

/* How far halograph's operator is from P^+ D P, on the restriction of f. */
static double galerkin_error(const Coarse* coarse, const Field* f) {
  static Field ours;
  static Field theirs;
  static float complex v[BLOCKS * N];
  static float complex w[BLOCKS * N];
  restrict_to(&p, v, f);
  prolong(&p, &theirs, v);
  fine_apply(&d, &ours, &theirs);
  restrict_to(&p, w, &ours);
  prolong(&p, &ours, w);
  coarse_apply(coarse, w, v);
  prolong(&p, &theirs, w);
  axpy(-1, &ours, &theirs);
  return norm(&theirs) / norm(&ours);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks[4] = {1, 1, 1, 1};
  const int periodic[4] = {1, 1, 1, 1};
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks[3]);
  MPI_Cart_create(MPI_COMM_WORLD, 4, ranks, periodic, 1, &cart);
  MPI_Comm_rank(cart, &rank);

  static float complex links[BLOCKS * 8 * N * N];
  static float complex clover[BLOCKS * N * N];
  fine_init(&d, cart, 0.1285);
  transfer_init(&p, &d);
  coarsen(&p, &d, links, clover);
  const int extents[4] = {L / 2, L / 2, L / 2, ranks[3] * LT / 2};
  const Coarse coarse = coarse_create(cart, ranks, extents, N, d.kappa, links, clover);

  static Field b;
  static Field x;
  static Field r;
  randomise(&d, &b, 1);
  const double error = galerkin_error(&coarse, &b);
  const int one_level = solve(NULL, &x, &b);
  const int two_levels = solve(&coarse, &x, &b);
  fine_apply(&d, &r, &x);
  axpy(-1, &b, &r);
  const double residual = norm(&r) / norm(&b);

  const int passed = error < 1e-6 && residual < 2e-9 && 2 * two_levels < one_level;
  if (rank == 0) {
    printf("the coarse operator is P^+ D P to %.1e\n", error);
    printf("%d iterations reach a residual of %.1e; the smoother alone takes %d\n", two_levels,
           residual, one_level);
    puts(passed ? "passed" : "FAILED");
  }
  coarse_destroy(&coarse);
  MPI_Comm_free(&cart);
  MPI_Finalize();
  return passed ? 0 : 1;
}
