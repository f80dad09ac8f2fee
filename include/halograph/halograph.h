/* The C99 interface. docs/api.md has the rules in full; in short:
 *
 * - A call that can fail returns a status, and halograph_last_error says why. After
 *   HALOGRAPH_INVALID_ARGUMENT nothing has changed, the results included.
 * - Each handle is destroyed once, in any order. It keeps alive what it was made from.
 * - One thread at a time uses a context and its objects. Calls are collective unless marked local.
 * - A struct begins with its size, so that later versions can add to it. Set that, and zero what
 *   you leave to its default: halograph_solver_options options = {.size = sizeof options};
 *   Null options are all defaults.
 * - A complex number is its real part and then its imaginary part. */

#ifndef HALOGRAPH_H
#define HALOGRAPH_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */

#include <mpi.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct halograph_context halograph_context;
typedef struct halograph_lattice halograph_lattice;
typedef struct halograph_vector halograph_vector;
typedef struct halograph_operator halograph_operator;
typedef struct halograph_solver halograph_solver;
typedef struct halograph_gauge_file halograph_gauge_file;
typedef struct halograph_transfer halograph_transfer;
typedef struct halograph_multigrid halograph_multigrid;
typedef struct halograph_halo halograph_halo;

/* ---- Statuses ---- */

typedef int halograph_status;
enum {
  HALOGRAPH_SUCCESS,
  HALOGRAPH_INVALID_ARGUMENT,
  HALOGRAPH_OUT_OF_MEMORY, /* the context remains usable */
  HALOGRAPH_TIMEOUT,       /* the context is dead: destroy its handles, and call MPI_Abort */
  HALOGRAPH_SINGULAR,      /* even-odd work needs a clover term's inverse, and there is none */
  HALOGRAPH_NOT_CONVERGED, /* the report says how the solve ended */
  HALOGRAPH_FAILURE        /* of MPI, CUDA, StarPU or anything else */
};

/* One line on this thread's latest failure, which the next one overwrites; at first empty. */
const char* halograph_last_error(void);

const char* halograph_version(void);

/* ---- Contexts ---- */

enum { HALOGRAPH_DEFAULT }; /* of any choice that can be left open */

enum { HALOGRAPH_BACKEND_CPU = 1, HALOGRAPH_BACKEND_CUDA };
enum { HALOGRAPH_EXECUTOR_TASKS = 1, HALOGRAPH_EXECUTOR_CAPTURED };
enum { HALOGRAPH_TUNE_ON = 1, HALOGRAPH_TUNE_OFF };
enum { HALOGRAPH_ALL_GPUS = -1 };

typedef struct halograph_context_options {
  size_t size;
  /* Ranks along x, y, z and t, for all of the context's lattices. By default each lattice is cut
   * for the least surface. */
  int rank_grid[4];
  /* The communicator's rank at a position in that grid; called only while the context is made. By
   * default x runs fastest. */
  int (*rank_at)(const int* position, void* data);
  void* rank_at_data;
  int backend;        /* by default CUDA if every rank has a GPU */
  int executor;       /* by default captured on a GPU */
  int cpu_workers;    /* by default one for each core of the rank's share */
  int gpus;           /* of each rank: up to 8, or its share of all; by default 1 */
  const int* gpu_ids; /* CUDA's numbers for so many; by default the node's are shared out */
  double timeout;     /* seconds that a wait may go without progress; by default 600 */
  /* What is left open of these five is taken from the environment, as docs/halos.md says. */
  int tune;
  const char* policy;          /* the name of the one to force */
  const char* enable_policies; /* names with commas between */
  const char* disable_policies;
  const char* tune_cache;
  const char* trace; /* a folder for a StarVZ trace */
} halograph_context_options;

typedef struct halograph_context_info {
  size_t size;
  int rank;
  int ranks;
  int backend;
  int executor;
  int cpu_workers;
  int gpus;
  int gpu_ids[8];
  int64_t captures; /* these count what the rank has done so far */
  int64_t graph_launches;
  int64_t allocations;
  int64_t device_bytes; /* held now */
} halograph_context_info;

/* Works on a duplicate of comm. If MPI is not running, starts it and finalises it at exit.
 * Any thread level will do. A StarPU that is running is used as it is. */
halograph_status halograph_context_create(MPI_Comm comm, const halograph_context_options* options,
                                          halograph_context** context);

/* The same for a Fortran communicator, of an MPI that is running. */
halograph_status halograph_context_create_fortran(MPI_Fint comm,
                                                  const halograph_context_options* options,
                                                  halograph_context** context);

/* Like every destroy function, this does nothing with null. */
void halograph_context_destroy(halograph_context* context);

/* Local. */
halograph_status halograph_context_get_info(const halograph_context* context,
                                            halograph_context_info* info);

/* Puts all later calls in the order of a cudaStream_t of the context's first GPU. It must live
 * until it is replaced or the context ends. Null is the default stream, which the first use of the
 * caller's GPU memory sets if no stream is set. Local. */
halograph_status halograph_context_set_stream(halograph_context* context, void* stream);

/* Returns when all of this rank's work has ended. Local. */
halograph_status halograph_context_wait(const halograph_context* context);

/* ---- Lattices ---- */

typedef struct halograph_lattice_options {
  size_t size;
  int self_halo; /* not 0: dimensions that are not split also go through pack and exchange */
  int unused;    /* keeps padding off the end */
  int grid[4];   /* domains along x, y, z and t; by default one for each GPU or CPU rank */
} halograph_lattice_options;

/* The extents are those of the whole lattice, along x, y, z and t. */
halograph_status halograph_lattice_create(const halograph_context* context, const int extents[4],
                                          const halograph_lattice_options* options,
                                          halograph_lattice** lattice);

void halograph_lattice_destroy(halograph_lattice* lattice);

/* The sites of this rank, which are those of its arrays. Local. */
halograph_status halograph_lattice_get_local_box(const halograph_lattice* lattice, int origin[4],
                                                 int extents[4]);

/* ---- The caller's arrays, on the host or on one of the context's GPUs ---- */

enum { HALOGRAPH_F64 = 1, HALOGRAPH_F32, HALOGRAPH_I16, HALOGRAPH_I8 };

/* docs/formats.md has the offsets. In QDP order, an array is given as its pointers, eight for
 * links, four for a gauge field and one for clover terms. */
enum {
  HALOGRAPH_LEXICOGRAPHIC = 1,
  HALOGRAPH_MILC,
  HALOGRAPH_QDP,
  HALOGRAPH_SPACE_SPIN_COLOUR,
  HALOGRAPH_NATIVE
};

/* Order and precision have no default. */
typedef struct halograph_format {
  size_t size;
  int order;
  int precision;
  /* In fixed point, what 32767 or 127 stands for. For an array that is written, 0 takes the field's
   * largest real or imaginary part on any rank. */
  double largest;
} halograph_format;

/* A format with more members. Set format.size to the size of all of this, and pass &format. */
typedef struct halograph_extended_format {
  halograph_format format;
  /* Of the native order, in complex numbers; 0 leaves no gaps. They are QUDA's Stride(), and half
   * of its Bytes() over a number's size. */
  int64_t stride;
  int64_t parity_offset;
  int column_major; /* not 0: a matrix has the column before the row */
  int forward_only; /* not 0: a site has only Y[4] to Y[7], of a symmetric coarse operator */
} halograph_extended_format;

/* Fills the ghost zones of the caller's own links in MILC or QDP order; operators need none of
 * this. ghosts[d], unless it is null, gets Y[d] of the backward rank's last slice in dimension d
 * mod 4. */
halograph_status halograph_exchange_link_ghosts(const halograph_lattice* lattice, int n,
                                                const void* links, const halograph_format* format,
                                                void* const ghosts[8]);

/* ---- Vectors ---- */

enum { HALOGRAPH_EVEN, HALOGRAPH_ODD, HALOGRAPH_BOTH_PARITIES };
enum { HALOGRAPH_ALL_SOURCES = -1 };

/* All zero, in f64 or f32 on the context's device, with n complex numbers a site and source. */
halograph_status halograph_vector_create(const halograph_lattice* lattice, int n, int precision,
                                         int parity, int sources, halograph_vector** vector);

/* The caller's array in space-spin-colour order, with no copy. It lies where the context computes,
 * is aligned to 16 bytes, outlives the vector, and is not wrapped already. The lattice has one
 * domain a rank. From now on calls keep the caller's order: that of its stream, or on CPUs by
 * returning only when done. */
halograph_status halograph_vector_wrap(const halograph_lattice* lattice, int n, int precision,
                                       int parity, int sources, void* data,
                                       halograph_vector** vector);

/* One parity, which shares its values with the whole. Local. */
halograph_status halograph_vector_view(const halograph_vector* vector, int parity,
                                       halograph_vector** view);

void halograph_vector_destroy(halograph_vector* vector);

/* Where its values are, in space-spin-colour order, for a lattice with one domain a rank. From now
 * on calls keep the caller's order, as after halograph_vector_wrap. Local. */
halograph_status halograph_vector_get_data(const halograph_vector* vector, void** data);

/* Copy one source, or all, from and to the caller's array. One on the host is done with on return,
 * and one on a GPU is used in the order of the stream. `largest`, unless it is null, gets that of
 * the array. Local, unless that is to be found. */
halograph_status halograph_vector_import(halograph_vector* vector, int source, const void* data,
                                         const halograph_format* format);
halograph_status halograph_vector_export(const halograph_vector* vector, int source, void* data,
                                         const halograph_format* format, double* largest);

/* ---- BLAS and reductions ---- */

/* The x may have another precision than the y. These four are local. */
halograph_status halograph_zero(halograph_vector* y);
halograph_status halograph_copy(halograph_vector* y, const halograph_vector* x);

/* y = a x + b y */
halograph_status halograph_axpby(const double a[2], const halograph_vector* x, const double b[2],
                                 halograph_vector* y);

/* y[j] += sum_i a[i * y_count + j] x[i], for each source alike. */
halograph_status halograph_block_axpy(const double* a, int x_count, halograph_vector* const* x,
                                      int y_count, halograph_vector* const* y);

typedef struct halograph_dot_options {
  size_t size;
  halograph_vector* const* copy_y_to; /* each y is copied to one of these in the same pass */
  int real;                           /* not 0: the imaginary parts are left 0 */
  int hermitian;                      /* not 0: promises that the result is, as when y is x */
  int reproducible;                   /* not 0: the same bits for every decomposition */
  int domain_local;                   /* not 0: results for each of the rank's domains in turn */
} halograph_dot_options;

/* results[i * y_count + j] = sum conj(x[i]) y[j], as complex numbers on the host, for each source
 * in turn. It takes one all-reduce. */
halograph_status halograph_block_dot(int x_count, halograph_vector* const* x, int y_count,
                                     halograph_vector* const* y,
                                     const halograph_dot_options* options, double* results);

/* The Euclidean norm of each source. */
halograph_status halograph_norm(const halograph_vector* x, double* results);

/* ---- Halos, for a stencil of the caller's ---- */

/* For vectors with the lattice and shape of `like`, and hops along an axis of up to `depth` sites.
 * A halo for one parity serves the other too. */
halograph_status halograph_halo_create(const halograph_vector* like, int depth,
                                       halograph_halo** halo);

void halograph_halo_destroy(halograph_halo* halo);

/* Packs the vector's faces, and fills the neighbours' ghosts. On a GPU that is in the order of the
 * stream, and what the caller has started on other streams overlaps it. */
halograph_status halograph_halo_exchange(const halograph_halo* halo,
                                         const halograph_vector* vector);

/* Where they arrive, for a lattice with one domain a rank: ghosts[mu] from behind, ghosts[4 + mu]
 * from ahead, and null in a dimension that is not cut. docs/own-operators.md has the offsets. It
 * orders later calls as halograph_vector_get_data does. Local. */
halograph_status halograph_halo_get_ghosts(const halograph_halo* halo, void* ghosts[8]);

/* ---- Gauge files ---- */

enum {
  HALOGRAPH_FILE_NERSC = 1,
  HALOGRAPH_FILE_ILDG,
  HALOGRAPH_FILE_SCIDAC,
  HALOGRAPH_FILE_MILC,
  HALOGRAPH_FILE_OPENQCD,
  HALOGRAPH_FILE_DDALPHAAMG
};

enum { HALOGRAPH_BOUNDARY_PERIODIC, HALOGRAPH_BOUNDARY_OPEN, HALOGRAPH_BOUNDARY_SF };

typedef struct halograph_gauge_options {
  size_t size;
  int extents[4];      /* for a file that does not state them */
  int ignore_mismatch; /* as below */
  int unused;          /* keeps padding off the end */
} halograph_gauge_options;

typedef struct halograph_gauge_info {
  size_t size;
  int format;
  int precision; /* in which it is stored */
  int extents[4];
  int verified;      /* how many of the file's checksum, plaquette and link trace were found true */
  int mismatches;    /* and how many were not */
  double plaquette;  /* mean Re tr / 3, as computed */
  double link_trace; /* likewise */
  int boundary;      /* in time, as the links show it */
  int warnings;      /* how many */
} halograph_gauge_info;

/* Tells the format by the file's content, and checks what it states. A mismatch is an error unless
 * `ignore_mismatch` is not 0, and so is a Schroedinger functional (SF). */
halograph_status halograph_gauge_open(const halograph_context* context, const char* path,
                                      int ignore_mismatch, halograph_gauge_file** file);
halograph_status halograph_gauge_open_with(const halograph_context* context, const char* path,
                                           const halograph_gauge_options* options,
                                           halograph_gauge_file** file);

/* Local. */
halograph_status halograph_gauge_get_info(const halograph_gauge_file* file,
                                          halograph_gauge_info* info);

/* One line, which lasts as long as the handle, on links that are zero or not unitary, or extents
 * that are a guess. The first has the index 0. Local. */
halograph_status halograph_gauge_get_warning(const halograph_gauge_file* file, int index,
                                             const char** text);

/* Writes U_mu(x) of the rank's sites, as halograph_fine_set_links would take it. It treats `data`
 * and `largest` as halograph_vector_export does. */
halograph_status halograph_gauge_export_links(const halograph_gauge_file* file,
                                              const halograph_lattice* lattice, void* data,
                                              const halograph_format* format, double* largest);

void halograph_gauge_destroy(halograph_gauge_file* file);

/* ---- Operators ---- */

enum { HALOGRAPH_FORM_FUSED = 1, HALOGRAPH_FORM_SPLIT, HALOGRAPH_FORM_SPLIT_BY_DIMENSION };
enum { HALOGRAPH_SYMMETRY_DETECT, HALOGRAPH_SYMMETRY_REQUIRE, HALOGRAPH_SYMMETRY_REFUSE };

typedef struct halograph_coarse_options {
  size_t size;
  int n;         /* twice the number of near-null vectors: even, from 2 to 256; no default */
  int precision; /* of the vectors: f64, the default, or f32 */
  int links;     /* by default as the vectors; with f32 also i16 or i8 */
  int halo;      /* likewise */
  int form;      /* by default the fastest */
  int symmetry;
} halograph_coarse_options;

typedef struct halograph_operator_info {
  size_t size;
  int n; /* these three are those of its vectors */
  int precision;
  int parity;
  int symmetric_links; /* whether the present links are kept in the symmetric form */
  double kappa;        /* of a Wilson operator, 1 / (8 + 2 mass); of other fine ones, 0 */
  double twisted_mass;
  double mass; /* of a fine operator */
} halograph_operator_info;

/* The coarse operator, with links that are zero until they are set, kappa = 1 and no twisted mass:
 *
 *     out(x) = X(x) in_b(x) - kappa sum_mu [Y[4+mu](x) in_a(x+mu) + Y[mu](x-mu)^+ in_a(x-mu)] */
halograph_status halograph_coarse_create(const halograph_lattice* lattice,
                                         const halograph_coarse_options* options,
                                         halograph_operator** m);

/* Checks Y and X whole, and then copies them. Schur operators and solvers that were made of m
 * follow this, and the next two. */
halograph_status halograph_coarse_set_links(halograph_operator* m, const void* links,
                                            const halograph_format* links_format,
                                            const void* clover,
                                            const halograph_format* clover_format);
halograph_status halograph_coarse_set_kappa(halograph_operator* m, double kappa);

/* Adds i mu to the first n / 2 entries of X's diagonal, and -i mu to the others. */
halograph_status halograph_coarse_set_twisted_mass(halograph_operator* m, double mu);

/* All eight links, or X without the twisted mass, as halograph_vector_export. Local. */
halograph_status halograph_coarse_export_links(const halograph_operator* m, void* data,
                                               const halograph_format* format, double* largest);
halograph_status halograph_coarse_export_clover(const halograph_operator* m, void* data,
                                                const halograph_format* format, double* largest);

/* QUDA's ApplyCoarse, with m for Y and X. It starts one application, and leaves m as it is.
 *
 * With one parity, it writes that of out, and reads the other of in_a and the same of in_b; each is
 * full or half-size. `dslash` and `clover` switch the terms on, and an input whose term is off may
 * be null. A 0 in comm_dim drops the hops between domains in that dimension; null drops none.
 * `halo` is a precision, by default m's own. */
halograph_status halograph_apply_coarse(halograph_vector* out, const halograph_vector* in_a,
                                        const halograph_vector* in_b, const halograph_operator* m,
                                        double kappa, int parity, int dslash, int clover,
                                        int dagger, const int comm_dim[4], int halo);

typedef struct halograph_wilson_options {
  size_t size;
  double mass; /* 1 / (2 kappa) - 4 */
  double csw;
  int periodic_time;      /* not 0: periodic, and not antiperiodic */
  int precision;          /* of vectors and links: f64, the default, or f32 */
  int f32_halo;           /* of the halos of f32 vectors: f32, the default, i16 or i8 */
  int form;               /* by default the fastest */
  double theta[4];        /* each hop's U_mu is multiplied by exp(i pi theta_mu / L_mu) */
  double twisted_mass;    /* adds i mu g_5; the mu of tmLQCD, nissa and DDalphaAMG is minus this */
  double twist_shifts[2]; /* are added to that on the even and on the odd sites */
  double space_hop; /* f multiplies the hops in space, and the diagonal's 4 becomes 1 + 3 f; by
                       default 1 */
  double space_csw; /* of the planes without t, if `has_space_csw` is not 0; and otherwise csw */
  double cf; /* an open boundary adds cf - 1 to the diagonal on t = 1 and T - 2; by default 1 */
  int has_space_csw;
  int open_time;  /* not 0: quarks vanish on the first and the last slice */
  int own_clover; /* not 0: the caller gives the term that csw, space_csw and cf would make */
  int unused;     /* keeps padding off the end */
} halograph_wilson_options;

enum {
  HALOGRAPH_PHASES_STANDARD, /* 1, (-1)^x, (-1)^(x+y), (-1)^(x+y+z) */
  HALOGRAPH_PHASES_MILC,
  HALOGRAPH_PHASES_TIFR,
  HALOGRAPH_PHASES_NONE /* for links that have them already */
};

typedef struct halograph_staggered_options {
  size_t size;
  double mass;
  int three_hop; /* not 0: it has such links, and a halo of three sites */
  int phases;
  int periodic_time; /* these five are as for the Wilson operator */
  int precision;
  int f32_halo;
  int form;
  double theta[4];
} halograph_staggered_options;

typedef struct halograph_domain_wall_options {
  size_t size;
  double mass;
  double m5;         /* at most 4; by default 1.8 */
  int ls;            /* even, from 2 to 256; by default 12 */
  int periodic_time; /* the rest is as for the Wilson operator */
  int precision;
  int f32_halo;
  int form;
  int unused; /* keeps padding out */
  double theta[4];
} halograph_domain_wall_options;

/* The fine operators of docs/fine-operators.md, with links that are zero until they are set. Their
 * vectors have n = 12, 3 and 12 ls. */
halograph_status halograph_wilson_create(const halograph_lattice* lattice,
                                         const halograph_wilson_options* options,
                                         halograph_operator** d);
halograph_status halograph_staggered_create(const halograph_lattice* lattice,
                                            const halograph_staggered_options* options,
                                            halograph_operator** d);
halograph_status halograph_domain_wall_create(const halograph_lattice* lattice,
                                              const halograph_domain_wall_options* options,
                                              halograph_operator** d);

/* The same operator for f32 vectors. A change of links or mass to either is made to both. */
halograph_status halograph_fine_in_f32(const halograph_operator* d, halograph_operator** single);

/* Checks U_mu(x) for mu = x, y, z, t whole, without boundary signs or phases, and then copies it.
 * What was made of d follows this, and the next five. */
halograph_status halograph_fine_set_links(halograph_operator* d, const void* links,
                                          const halograph_format* format);

/* The same for a staggered operator with three-hop links, which include their coefficient. */
halograph_status halograph_staggered_set_links(halograph_operator* d, const void* one_hop,
                                               const void* three_hop,
                                               const halograph_format* format);

/* The same for a Wilson operator with its own clover term. A site of that has 2 x 6 x 6 numbers: a
 * Hermitian block for each chirality, without 4 + mass and the twist. */
halograph_status halograph_wilson_set_links(halograph_operator* d, const void* links,
                                            const halograph_format* links_format,
                                            const void* clover,
                                            const halograph_format* clover_format);

/* The same from a file with the lattice's extents. Each rank reads its own part. */
halograph_status halograph_fine_read_links(halograph_operator* d, const halograph_gauge_file* file);
halograph_status halograph_fine_set_mass(halograph_operator* d, double mass);
halograph_status halograph_wilson_set_twisted_mass(halograph_operator* d, double mu,
                                                   double even_shift, double odd_shift);

enum {
  HALOGRAPH_WALLS = 1, /* a source goes onto the walls, and the quark field comes off them */
  HALOGRAPH_SLICES     /* slice s of source k is the source k ls + s */
};

/* Start a copy between a domain-wall vector and one of n = 12, with its parity and precision. Both
 * are local. */
halograph_status halograph_embed(halograph_vector* five, const halograph_vector* four, int how);
halograph_status halograph_extract(halograph_vector* four, const halograph_vector* five, int how);

typedef struct halograph_schur_options {
  size_t size;
  int parity;      /* of the sites that are kept; by default even */
  int asymmetric;  /* not 0: X_e - D_eo X_o^-1 D_oe, and not X_e^-1 times that */
  int drop_dim[4]; /* not 0: drops the hops between domains in that dimension */
} halograph_schur_options;

/* The coarse or fine operator m with one parity eliminated. The lattice's extents must be even. */
halograph_status halograph_schur_create(const halograph_operator* m,
                                        const halograph_schur_options* options,
                                        halograph_operator** schur);

/* Gives the right-hand side for which schur's solution is the kept parity of m^-1 b. */
halograph_status halograph_schur_prepare(const halograph_operator* schur, halograph_vector* reduced,
                                         const halograph_vector* b);

/* Completes the full vector x = m^-1 b, of which the kept parity is there. */
halograph_status halograph_schur_reconstruct(const halograph_operator* schur, halograph_vector* x,
                                             const halograph_vector* b);

/* Writes all of out, leaves in as it is, and returns 0; anything else fails the solve on all ranks.
 * It is called on the calling thread, when all earlier work has ended. It may use MPI and the
 * library, but not the solver that calls it. What it leaves on the context's stream is waited for.
 * The handles last only for the call. */
typedef int (*halograph_callback)(halograph_vector* out, const halograph_vector* in, void* data);

/* The caller's function as an operator or a preconditioner, for vectors with the lattice and shape
 * of `like`. A solver with one runs its loop on the host. Only CGNR needs `adjoint`, which may be
 * null. `data` must last as long as the operator and its solvers. */
halograph_status halograph_callback_create(const halograph_vector* like, halograph_callback apply,
                                           halograph_callback adjoint, void* data,
                                           halograph_operator** a);

/* Starts out = a in, or with `dagger` its adjoint, for an operator of any kind. */
halograph_status halograph_operator_apply(const halograph_operator* a, halograph_vector* out,
                                          const halograph_vector* in, int dagger);

/* Local. */
halograph_status halograph_operator_get_info(const halograph_operator* a,
                                             halograph_operator_info* info);

void halograph_operator_destroy(halograph_operator* a);

/* ---- Solvers ---- */

enum {
  HALOGRAPH_GCR,
  HALOGRAPH_CA_GCR,
  HALOGRAPH_BICGSTAB,
  HALOGRAPH_MR,
  HALOGRAPH_CG,
  HALOGRAPH_CGNR,
  HALOGRAPH_DIRECT /* a dense inverse, for up to 16384 rows on a GPU and 8192 on CPUs */
};

typedef struct halograph_solver_options {
  size_t size;
  double tolerance; /* for the true residual |b - a x| / |b|; by default 1e-10 */
  int method;
  int max_iterations; /* by default 10000 */
  int fixed_steps;    /* not 0: takes so many, as a smoother does, in place of a tolerance */
  int basis;          /* steps between restarts; by default 16 */
  double relaxation;  /* of MR's steps; by default 1 */
  int initial_guess;  /* not 0: starts from the x that is given */
  int domain_local;   /* not 0: each domain solves its own block */
  int sources;        /* of the vectors that it takes; by default 1 */
  const halograph_solver* preconditioner; /* for GCR */
  /* Called now and then while halograph_solve waits. It must not call the library. */
  void (*progress)(int iterations, double residual, void* data);
  void* progress_data;
  /* Not 0: further rules, for an x that falls by many orders of magnitude. The first is for each
   * time slice's (|r_t| / |x_t|) (|x| / |b|), where r = b - a x. The second is for the root of the
   * mean over sites of |r|^2 / |x|^2. */
  double slice_tolerance;
  double heavy_quark_tolerance;
  int deflate; /* low modes that the solver finds when it is made, and leaves out: up to 256 */
  int unused;  /* keeps padding out */
  /* In place of `preconditioner`: an operator, such as a callback, that is near the inverse. */
  const halograph_operator* preconditioner_operator;
} halograph_solver_options;

enum {
  HALOGRAPH_SOLVE_CONVERGED,
  HALOGRAPH_SOLVE_COMPLETED, /* the fixed steps */
  HALOGRAPH_SOLVE_ITERATION_LIMIT,
  HALOGRAPH_SOLVE_STAGNATED,
  HALOGRAPH_SOLVE_BREAKDOWN,
  HALOGRAPH_SOLVE_NOT_FINITE,
  HALOGRAPH_SOLVE_SINGULAR,
  HALOGRAPH_SOLVE_UNDERFLOW /* the solution is too small for the precision of x */
};

typedef struct halograph_solve_report {
  size_t size;
  int outcome;
  int iterations;
  double true_residual;
  int singular_site[4];  /* for that outcome */
  double slice_residual; /* of the worst slice; these two are 0 unless either has a tolerance */
  double heavy_quark_residual;
  int fell_back; /* not 0: HALOGRAPH_DIRECT found the operator too near singular, and took GCR */
  int unused;
} halograph_solve_report;

/* Solves for a. It iterates with `inner`, unless that is null: a cheaper version of a, or a Schur
 * operator of a or of such a version, for even-odd preconditioning. */
halograph_status halograph_solver_create(const halograph_operator* a,
                                         const halograph_operator* inner,
                                         const halograph_solver_options* options,
                                         halograph_solver** solver);

void halograph_solver_destroy(halograph_solver* solver);

halograph_status halograph_solver_set_tolerance(halograph_solver* solver, double tolerance);

/* Solves a x = b, and waits. x may be b. It succeeds if all sources converge or complete; x is the
 * last iterate even if not. `report`, unless it is null, gets that of the worst source. */
halograph_status halograph_solve(const halograph_solver* solver, halograph_vector* x,
                                 const halograph_vector* b, halograph_solve_report* report);

/* Of one source in the latest solve. Local. */
halograph_status halograph_solver_get_report(const halograph_solver* solver, int source,
                                             halograph_solve_report* report);

/* Its residuals after 0, 1, 2, ... steps. `count` gets how many there are, of which at most
 * `capacity` are written. Local. */
halograph_status halograph_solver_get_history(const halograph_solver* solver, int source,
                                              int capacity, double* residuals, int* count);

/* ---- Transfers ---- */

/* The prolongator P, from the sources of `vectors` made orthonormal on each chirality of each
 * block. Their number is even, and `block` divides a domain's extents. */
halograph_status halograph_transfer_create(const halograph_vector* vectors, const int block[4],
                                           halograph_transfer** transfer);

void halograph_transfer_destroy(halograph_transfer* transfer);

/* Makes P anew from vectors of the same shape. */
halograph_status halograph_transfer_set_vectors(halograph_transfer* transfer,
                                                const halograph_vector* vectors);

/* A new handle of the coarse lattice. Coarse vectors have twice as many numbers a site as there are
 * vectors, in their precision. Local. */
halograph_status halograph_transfer_get_lattice(const halograph_transfer* transfer,
                                                halograph_lattice** lattice);

/* Start coarse = P^+ fine, and fine = P coarse. The fine vector may hold one parity. Local. */
halograph_status halograph_restrict(const halograph_transfer* transfer, halograph_vector* coarse,
                                    const halograph_vector* fine);
halograph_status halograph_prolong(const halograph_transfer* transfer, halograph_vector* fine,
                                   const halograph_vector* coarse);

/* Sets the links of m to those of P^+ fine P, for a Wilson or coarse operator `fine`. */
halograph_status halograph_coarsen(const halograph_transfer* transfer, halograph_operator* m,
                                   const halograph_operator* fine);

/* ---- Multigrid ---- */

enum { HALOGRAPH_SMOOTHER_HALF = 1, HALOGRAPH_SMOOTHER_F32 };
enum { HALOGRAPH_COARSEST_KRYLOV = 1, HALOGRAPH_COARSEST_DEFLATED, HALOGRAPH_COARSEST_DIRECT };
enum { HALOGRAPH_AGGLOMERATE_ON = 1, HALOGRAPH_AGGLOMERATE_OFF };
enum { HALOGRAPH_DEFLATE_NONE = -1 };
enum { HALOGRAPH_UPKEEP_UPDATE, HALOGRAPH_UPKEEP_IMPROVE, HALOGRAPH_UPKEEP_RENEW };

/* The arrays are for the coarse levels in turn, as in docs/multigrid.md. */
typedef struct halograph_multigrid_options {
  size_t size;
  int levels; /* the fine one included: from 2 to 4; by default chosen from the lattice */
  int links;  /* of the coarse operators; by default i16 on a GPU, and f32 on CPUs */
  int block[3][4];
  int vectors[3];
  int setup_passes[3];
  int smoothing_steps[3];
  int max_iterations[3];
  double tolerance[3];
  uint32_t seed; /* by default 1 */
  int unused;    /* keeps padding out */
  /* Called as each pass of the set-up begins. It must not call the library. */
  void (*progress)(int level, int pass, int passes, void* data);
  void* progress_data;
  int smoother;    /* of the fine level; by default half on a GPU, and f32 on CPUs */
  int coarsest;    /* how the last level is solved; by default chosen */
  int agglomerate; /* whether a small level is copied to every rank; likewise */
  int deflate;     /* low modes that the outer solver leaves out; by default as many as it needs */
  double twist_factor[3]; /* a level's twisted mass over that of d; by default chosen */
  const char* load;       /* a file of halograph_multigrid_save, in place of the set-up's passes */
} halograph_multigrid_options;

typedef struct halograph_multigrid_info {
  size_t size;
  int levels; /* on the fine lattice's grid, that one included */
  int block[3][4];
  int vectors[3];
  /* What the rank's solvers have spent on each coarse level and those below it. */
  double seconds[3];
  int coarsest;     /* as it is solved now */
  int agglomerated; /* the first level that is, or 0 */
  int all_levels; /* with those that are made from an agglomerated one, which the arrays have too */
  int deflated;   /* vectors that the outer solver leaves out */
  int other_links; /* not 0, as a warning: the set-up was loaded, and had been saved with other
                      links */
  /* How the vectors have aged, as docs/setups.md has it. */
  int advice; /* what halograph_multigrid_maintain would do */
  int updates;
  int unused; /* keeps padding out */
  double slowdown;
  double lost_iterations;
  double pass_iterations;
  double upkeep_seconds[3]; /* of the latest call of each kind */
} halograph_multigrid_info;

/* What a solver solves for, with d the operator. By default that is d x = b. */
typedef struct halograph_multigrid_system {
  size_t size;
  const halograph_schur_options* schur; /* not null: that operator in place of d */
  int dagger;                           /* not 0: its adjoint in place of that, which gives A */
  int normal; /* not 0: A^+ A x = b, by two solves, of which each meets the options by itself */
} halograph_multigrid_system;

/* Runs the set-up for a Wilson or coarse operator d, as it is now. */
halograph_status halograph_multigrid_create(const halograph_operator* d,
                                            const halograph_multigrid_options* options,
                                            halograph_multigrid** multigrid);

void halograph_multigrid_destroy(halograph_multigrid* multigrid);

/* Follows a change of d, with the same vectors. A new mass or twisted mass only shifts the coarse
 * diagonals. Solvers follow. */
halograph_status halograph_multigrid_update(halograph_multigrid* multigrid);

/* The same, with so many more passes on the vectors, or with the set-up run anew. */
halograph_status halograph_multigrid_improve(halograph_multigrid* multigrid, int passes);
halograph_status halograph_multigrid_renew(halograph_multigrid* multigrid);

/* Whichever of those three the solves so far call for. `done`, unless it is null, gets which. */
halograph_status halograph_multigrid_maintain(halograph_multigrid* multigrid, int* done);

/* Each rank writes its own sites, and the file appears whole or not at all. */
halograph_status halograph_multigrid_save(const halograph_multigrid* multigrid, const char* path);

/* Flexible GCR for d, with a K-cycle as its preconditioner. */
halograph_status halograph_multigrid_solver_create(const halograph_multigrid* multigrid,
                                                   const halograph_solver_options* options,
                                                   halograph_solver** solver);

halograph_status halograph_multigrid_solver_create_for(const halograph_multigrid* multigrid,
                                                       const halograph_multigrid_system* system,
                                                       const halograph_solver_options* options,
                                                       halograph_solver** solver);

/* Waits for the context's work. Local. */
halograph_status halograph_multigrid_get_info(const halograph_multigrid* multigrid,
                                              halograph_multigrid_info* info);

/* New handles of a coarse level's transfer and operator. The first is level 1. Local. */
halograph_status halograph_multigrid_get_level(const halograph_multigrid* multigrid, int level,
                                               halograph_transfer** transfer,
                                               halograph_operator** m);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
