#include "coarse.h"

#include <stdio.h>

static const halograph_format milc = {sizeof milc, HALOGRAPH_MILC, HALOGRAPH_F32, 0};
static const halograph_format spinor = {sizeof spinor, HALOGRAPH_SPACE_SPIN_COLOUR, HALOGRAPH_F32,
                                        0};

static void check(halograph_status status) {
  if (status != HALOGRAPH_SUCCESS) {
    fprintf(stderr, "%s\n", halograph_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static int rank_at(const int* position, void* cart) {
  int rank = -1;
  MPI_Cart_rank(*(MPI_Comm*)cart, position, &rank);
  return rank;
}

Coarse coarse_create(MPI_Comm cart, const int ranks[4], const int extents[4], int n, double kappa,
                     const float complex* y, const float complex* x) {
  const halograph_context_options grid = {.size = sizeof grid,
                                          .rank_grid = {ranks[0], ranks[1], ranks[2], ranks[3]},
                                          .rank_at = rank_at,
                                          .rank_at_data = &cart};
  const halograph_coarse_options level = {.size = sizeof level, .n = n, .precision = HALOGRAPH_F32};
  const halograph_solver_options gcr = {.size = sizeof gcr, .tolerance = 0.05};
  Coarse c;
  check(halograph_context_create(cart, &grid, &c.context));
  check(halograph_lattice_create(c.context, extents, NULL, &c.lattice));
  check(halograph_coarse_create(c.lattice, &level, &c.m));
  check(halograph_coarse_set_links(c.m, y, &milc, x, &milc));
  check(halograph_coarse_set_kappa(c.m, kappa));
  check(halograph_schur_create(c.m, NULL, &c.schur));
  check(halograph_solver_create(c.m, c.schur, &gcr, &c.solver));
  check(halograph_vector_create(c.lattice, n, HALOGRAPH_F32, HALOGRAPH_BOTH_PARITIES, 1, &c.x));
  check(halograph_vector_create(c.lattice, n, HALOGRAPH_F32, HALOGRAPH_BOTH_PARITIES, 1, &c.b));
  return c;
}

int coarse_solve(const Coarse* c, float complex* x, const float complex* b) {
  halograph_solve_report report = {.size = sizeof report};
  check(halograph_vector_import(c->b, 0, b, &spinor));
  check(halograph_solve(c->solver, c->x, c->b, &report));
  check(halograph_vector_export(c->x, 0, x, &spinor, NULL));
  return report.iterations;
}

void coarse_apply(const Coarse* c, float complex* out, const float complex* in) {
  check(halograph_vector_import(c->b, 0, in, &spinor));
  check(halograph_operator_apply(c->m, c->x, c->b, 0));
  check(halograph_vector_export(c->x, 0, out, &spinor, NULL));
}

void coarse_destroy(const Coarse* c) {
  halograph_vector_destroy(c->b);
  halograph_vector_destroy(c->x);
  halograph_solver_destroy(c->solver);
  halograph_operator_destroy(c->schur);
  halograph_operator_destroy(c->m);
  halograph_lattice_destroy(c->lattice);
  halograph_context_destroy(c->context);
}
