/* halograph behind the binary interface of DDalphaAMG, for programs that were written to call that.
 * docs/tmlqcd.md says how to link it.
 *
 * A process has one solver, and all ranks make each call. Lists of four go T, Z, Y, X. A vector is
 * in f64, on the host, and has all of a rank's sites. An output may be its input. With g_5 =
 * diag(1, 1, -1, -1) in the caller's basis, and D_W the Wilson-clover operator with the diagonal
 * 1 / (2 kappa),
 *
 *     D = D_W + i g_5 (mu + the shift of the site's parity)
 *
 * A call that fails sets `success` to 0, and says why on stderr. A status may be null. */

#ifndef DDALPHAAMG_H
#define DDALPHAAMG_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C, and the names are given */

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MAX_MG_LEVELS 4

typedef struct {
  int success;
  double info;
  double time;           /* of the call, in seconds */
  double coarse_time;    /* of its solves below the fine level */
  int iter_count;        /* outer iterations, of all its solves */
  int coarse_iter_count; /* solves on the first coarse level, one for each cycle */
} DDalphaAMG_status;

typedef struct {
  MPI_Comm comm_cart; /* a four-dimensional grid; or plain, and then one is made of `procs` */
  /* In place of MPI_Cart_rank and MPI_Cart_coords, unless they are null. */
  int (*Cart_rank)(MPI_Comm comm, const int coords[], int* rank);
  int (*Cart_coords)(MPI_Comm comm, int rank, int maxdims, int coords[]);
  int global_lattice[4];
  int procs[4];
  int block_lattice[4]; /* of the first coarse level; used if it divides a rank's extents */
  /* 0 is periodic, and 1 antiperiodic in time. With 2, each link of a hop in direction mu has the
   * factor exp(i pi theta[mu] / L[mu]). */
  int bc;
  double theta[4];
  int number_of_levels;      /* from 1 to 4; the lattice decides how many there are */
  int number_openmp_threads; /* ignored: a rank works on its share of the cores it is bound to */
  double kappa;
  double mu;
  double csw;
  char* init_file;         /* must be null */
  unsigned int* rnd_seeds; /* null, or one for each rank; the first seeds the set-up */
} DDalphaAMG_init;

/* What has no comment is kept and handed back, and has no effect. */
typedef struct {
  int method;
  int interpolation;
  int mixed_precision;
  int block_lattice[MAX_MG_LEVELS][4];     /* the first is used by the next set-up, if it fits */
  int mg_basis_vectors[MAX_MG_LEVELS - 1]; /* likewise, rounded up to an even number */
  int setup_iterations[MAX_MG_LEVELS];
  int smoother_iterations;
  double kcycle_tolerance;
  double coarse_tolerance;
  double kappa; /* these four define D */
  double mu;
  double mu_odd_shift;
  double mu_even_shift;
  double mu_factor[MAX_MG_LEVELS];
  /* A doublet has D and then D with the opposite twist on its diagonal. Both other blocks are
   * -epsbar + i g_5 (the shift of the site's parity). */
  double epsbar;
  double epsbar_ig5_odd_shift;
  double epsbar_ig5_even_shift;
  double epsbar_factor[MAX_MG_LEVELS];
  /* How many doubles lie before a link or a spinor, by coordinates within the rank. Where they are
   * null, x runs fastest, and a site has its four links together. */
  int (*conf_index_fct)(int t, int z, int y, int x, int mu);
  int (*vector_index_fct)(int t, int z, int y, int x);
  int print; /* above 0, a line on stdout for each solve */
} DDalphaAMG_parameters;

/* Writes the default parameters. `success` is the number of levels. */
void DDalphaAMG_initialize(DDalphaAMG_init* init, DDalphaAMG_parameters* parameters,
                           DDalphaAMG_status* status);

/* Drops everything, as MPI_Finalize does too. DDalphaAMG_initialize may follow. */
void DDalphaAMG_finalize(void);

/* A new duplicate of the grid, for the caller to free. */
MPI_Comm DDalphaAMG_get_communicator(void);

void DDalphaAMG_get_parameters(DDalphaAMG_parameters* parameters);

/* Keeps the set-up, and writes back the values that then hold. No other call changes any. */
void DDalphaAMG_update_parameters(DDalphaAMG_parameters* parameters, DDalphaAMG_status* status);

/* Copies U_mu(x), row by row and without boundary phases. `success` is 2 if a set-up now follows
 * these links with its old vectors, and otherwise 1. `info` is the plaquette, as mean Re tr / 3. */
void DDalphaAMG_set_configuration(double* links, DDalphaAMG_status* status);

/* Make a set-up, which solves need, and improve its vectors. `success` is their passes so far. */
void DDalphaAMG_setup(DDalphaAMG_status* status);
void DDalphaAMG_update_setup(int iterations, DDalphaAMG_status* status);

/* Drops the set-up. */
void DDalphaAMG_free(void);

void DDalphaAMG_apply_operator(double* out, double* in, DDalphaAMG_status* status);
void DDalphaAMG_apply_operator_doublet(double* out1, double* in1, double* out2, double* in2,
                                       DDalphaAMG_status* status);

/* For all solves, `success` is 1 if each true residual |b - D x| / |b| meets `tol`, and `info` is
 * that of the last. They start from zero. */

void DDalphaAMG_solve(double* out, double* in, double tol, DDalphaAMG_status* status);

/* out = D'^-1 g_5 D^-1 g_5 in, where D' has the opposite twist. */
void DDalphaAMG_solve_squared(double* out, double* in, double tol, DDalphaAMG_status* status);

/* The same, with each of the two sources set to zero on the even sites. */
void DDalphaAMG_solve_squared_odd(double* out, double* in, double tol, DDalphaAMG_status* status);

void DDalphaAMG_solve_doublet(double* out1, double* in1, double* out2, double* in2, double tol,
                              DDalphaAMG_status* status);

/* This one starts from the outputs. */
void DDalphaAMG_solve_doublet_with_guess(double* out1, double* in1, double* out2, double* in2,
                                         double tol, DDalphaAMG_status* status);

/* As DDalphaAMG_solve_squared_odd, but g_5 also exchanges the flavours, and D' differs only in the
 * signs of epsbar's shifts. */
void DDalphaAMG_solve_doublet_squared_odd(double* out1, double* in1, double* out2, double* in2,
                                          double tol, DDalphaAMG_status* status);

/* Those doublet solves for each of so many pairs of epsbar's shifts, with its own outputs and
 * tolerance. */
void DDalphaAMG_solve_ms_doublet(double** out1, double* in1, double** out2, double* in2,
                                 double* even_shifts, double* odd_shifts, int n_shifts, double* tol,
                                 DDalphaAMG_status* status);
void DDalphaAMG_solve_ms_doublet_squared_odd(double** out1, double* in1, double** out2, double* in2,
                                             double* even_shifts, double* odd_shifts, int n_shifts,
                                             double* tol, DDalphaAMG_status* status);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
