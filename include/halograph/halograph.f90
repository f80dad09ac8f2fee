! The C interface, for Fortran 2018. halograph.h says what each call does, and docs/fortran.md how
! the two differ. tools/fortran_module.py writes this file from that header.

module halograph
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: HALOGRAPH_SUCCESS = 0
  integer(c_int), parameter :: HALOGRAPH_INVALID_ARGUMENT = 1
  integer(c_int), parameter :: HALOGRAPH_OUT_OF_MEMORY = 2
  integer(c_int), parameter :: HALOGRAPH_TIMEOUT = 3
  integer(c_int), parameter :: HALOGRAPH_SINGULAR = 4
  integer(c_int), parameter :: HALOGRAPH_NOT_CONVERGED = 5
  integer(c_int), parameter :: HALOGRAPH_FAILURE = 6

  integer(c_int), parameter :: HALOGRAPH_DEFAULT = 0

  integer(c_int), parameter :: HALOGRAPH_BACKEND_CPU = 1
  integer(c_int), parameter :: HALOGRAPH_BACKEND_CUDA = 2

  integer(c_int), parameter :: HALOGRAPH_EXECUTOR_TASKS = 1
  integer(c_int), parameter :: HALOGRAPH_EXECUTOR_CAPTURED = 2

  integer(c_int), parameter :: HALOGRAPH_TUNE_ON = 1
  integer(c_int), parameter :: HALOGRAPH_TUNE_OFF = 2

  integer(c_int), parameter :: HALOGRAPH_ALL_GPUS = -1

  integer(c_int), parameter :: HALOGRAPH_F64 = 1
  integer(c_int), parameter :: HALOGRAPH_F32 = 2
  integer(c_int), parameter :: HALOGRAPH_I16 = 3
  integer(c_int), parameter :: HALOGRAPH_I8 = 4

  integer(c_int), parameter :: HALOGRAPH_LEXICOGRAPHIC = 1
  integer(c_int), parameter :: HALOGRAPH_MILC = 2
  integer(c_int), parameter :: HALOGRAPH_QDP = 3
  integer(c_int), parameter :: HALOGRAPH_SPACE_SPIN_COLOUR = 4
  integer(c_int), parameter :: HALOGRAPH_NATIVE = 5

  integer(c_int), parameter :: HALOGRAPH_EVEN = 0
  integer(c_int), parameter :: HALOGRAPH_ODD = 1
  integer(c_int), parameter :: HALOGRAPH_BOTH_PARITIES = 2

  integer(c_int), parameter :: HALOGRAPH_ALL_SOURCES = -1

  integer(c_int), parameter :: HALOGRAPH_FILE_NERSC = 1
  integer(c_int), parameter :: HALOGRAPH_FILE_ILDG = 2
  integer(c_int), parameter :: HALOGRAPH_FILE_SCIDAC = 3
  integer(c_int), parameter :: HALOGRAPH_FILE_MILC = 4
  integer(c_int), parameter :: HALOGRAPH_FILE_OPENQCD = 5
  integer(c_int), parameter :: HALOGRAPH_FILE_DDALPHAAMG = 6

  integer(c_int), parameter :: HALOGRAPH_BOUNDARY_PERIODIC = 0
  integer(c_int), parameter :: HALOGRAPH_BOUNDARY_OPEN = 1
  integer(c_int), parameter :: HALOGRAPH_BOUNDARY_SF = 2

  integer(c_int), parameter :: HALOGRAPH_FORM_FUSED = 1
  integer(c_int), parameter :: HALOGRAPH_FORM_SPLIT = 2
  integer(c_int), parameter :: HALOGRAPH_FORM_SPLIT_BY_DIMENSION = 3

  integer(c_int), parameter :: HALOGRAPH_SYMMETRY_DETECT = 0
  integer(c_int), parameter :: HALOGRAPH_SYMMETRY_REQUIRE = 1
  integer(c_int), parameter :: HALOGRAPH_SYMMETRY_REFUSE = 2

  integer(c_int), parameter :: HALOGRAPH_PHASES_STANDARD = 0
  integer(c_int), parameter :: HALOGRAPH_PHASES_MILC = 1
  integer(c_int), parameter :: HALOGRAPH_PHASES_TIFR = 2
  integer(c_int), parameter :: HALOGRAPH_PHASES_NONE = 3

  integer(c_int), parameter :: HALOGRAPH_WALLS = 1
  integer(c_int), parameter :: HALOGRAPH_SLICES = 2

  integer(c_int), parameter :: HALOGRAPH_GCR = 0
  integer(c_int), parameter :: HALOGRAPH_CA_GCR = 1
  integer(c_int), parameter :: HALOGRAPH_BICGSTAB = 2
  integer(c_int), parameter :: HALOGRAPH_MR = 3
  integer(c_int), parameter :: HALOGRAPH_CG = 4
  integer(c_int), parameter :: HALOGRAPH_CGNR = 5
  integer(c_int), parameter :: HALOGRAPH_DIRECT = 6

  integer(c_int), parameter :: HALOGRAPH_SOLVE_CONVERGED = 0
  integer(c_int), parameter :: HALOGRAPH_SOLVE_COMPLETED = 1
  integer(c_int), parameter :: HALOGRAPH_SOLVE_ITERATION_LIMIT = 2
  integer(c_int), parameter :: HALOGRAPH_SOLVE_STAGNATED = 3
  integer(c_int), parameter :: HALOGRAPH_SOLVE_BREAKDOWN = 4
  integer(c_int), parameter :: HALOGRAPH_SOLVE_NOT_FINITE = 5
  integer(c_int), parameter :: HALOGRAPH_SOLVE_SINGULAR = 6
  integer(c_int), parameter :: HALOGRAPH_SOLVE_UNDERFLOW = 7

  integer(c_int), parameter :: HALOGRAPH_SMOOTHER_HALF = 1
  integer(c_int), parameter :: HALOGRAPH_SMOOTHER_F32 = 2

  integer(c_int), parameter :: HALOGRAPH_COARSEST_KRYLOV = 1
  integer(c_int), parameter :: HALOGRAPH_COARSEST_DEFLATED = 2
  integer(c_int), parameter :: HALOGRAPH_COARSEST_DIRECT = 3

  integer(c_int), parameter :: HALOGRAPH_AGGLOMERATE_ON = 1
  integer(c_int), parameter :: HALOGRAPH_AGGLOMERATE_OFF = 2

  integer(c_int), parameter :: HALOGRAPH_DEFLATE_NONE = -1

  integer(c_int), parameter :: HALOGRAPH_UPKEEP_UPDATE = 0
  integer(c_int), parameter :: HALOGRAPH_UPKEEP_IMPROVE = 1
  integer(c_int), parameter :: HALOGRAPH_UPKEEP_RENEW = 2

  type, bind(c) :: halograph_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_lattice
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_vector
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_operator
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_gauge_file
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_transfer
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_multigrid
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_halo
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: halograph_context_options
    integer(c_size_t) :: size = 120
    integer(c_int) :: rank_grid(4) = 0
    type(c_funptr) :: rank_at = c_null_funptr
    type(c_ptr) :: rank_at_data = c_null_ptr
    integer(c_int) :: backend = 0
    integer(c_int) :: executor = 0
    integer(c_int) :: cpu_workers = 0
    integer(c_int) :: gpus = 0
    type(c_ptr) :: gpu_ids = c_null_ptr
    real(c_double) :: timeout = 0
    integer(c_int) :: tune = 0
    type(c_ptr) :: policy = c_null_ptr
    type(c_ptr) :: enable_policies = c_null_ptr
    type(c_ptr) :: disable_policies = c_null_ptr
    type(c_ptr) :: tune_cache = c_null_ptr
    type(c_ptr) :: trace = c_null_ptr
  end type

  type, bind(c) :: halograph_context_info
    integer(c_size_t) :: size = 96
    integer(c_int) :: rank = 0
    integer(c_int) :: ranks = 0
    integer(c_int) :: backend = 0
    integer(c_int) :: executor = 0
    integer(c_int) :: cpu_workers = 0
    integer(c_int) :: gpus = 0
    integer(c_int) :: gpu_ids(8) = 0
    integer(c_int64_t) :: captures = 0
    integer(c_int64_t) :: graph_launches = 0
    integer(c_int64_t) :: allocations = 0
    integer(c_int64_t) :: device_bytes = 0
  end type

  type, bind(c) :: halograph_lattice_options
    integer(c_size_t) :: size = 32
    integer(c_int) :: self_halo = 0
    integer(c_int) :: unused = 0
    integer(c_int) :: grid(4) = 0
  end type

  type, bind(c) :: halograph_format
    integer(c_size_t) :: size = 48
    integer(c_int) :: order = 0
    integer(c_int) :: precision = 0
    real(c_double) :: largest = 0
    integer(c_int64_t) :: stride = 0
    integer(c_int64_t) :: parity_offset = 0
    integer(c_int) :: column_major = 0
    integer(c_int) :: forward_only = 0
  end type

  type, bind(c) :: halograph_dot_options
    integer(c_size_t) :: size = 32
    type(c_ptr) :: copy_y_to = c_null_ptr
    integer(c_int) :: real = 0
    integer(c_int) :: hermitian = 0
    integer(c_int) :: reproducible = 0
    integer(c_int) :: domain_local = 0
  end type

  type, bind(c) :: halograph_gauge_options
    integer(c_size_t) :: size = 32
    integer(c_int) :: extents(4) = 0
    integer(c_int) :: ignore_mismatch = 0
    integer(c_int) :: unused = 0
  end type

  type, bind(c) :: halograph_gauge_info
    integer(c_size_t) :: size = 64
    integer(c_int) :: format = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: extents(4) = 0
    integer(c_int) :: verified = 0
    integer(c_int) :: mismatches = 0
    real(c_double) :: plaquette = 0
    real(c_double) :: link_trace = 0
    integer(c_int) :: boundary = 0
    integer(c_int) :: warnings = 0
  end type

  type, bind(c) :: halograph_coarse_options
    integer(c_size_t) :: size = 32
    integer(c_int) :: n = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: links = 0
    integer(c_int) :: halo = 0
    integer(c_int) :: form = 0
    integer(c_int) :: symmetry = 0
  end type

  type, bind(c) :: halograph_operator_info
    integer(c_size_t) :: size = 48
    integer(c_int) :: n = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: parity = 0
    integer(c_int) :: symmetric_links = 0
    real(c_double) :: kappa = 0
    real(c_double) :: twisted_mass = 0
    real(c_double) :: mass = 0
  end type

  type, bind(c) :: halograph_wilson_options
    integer(c_size_t) :: size = 136
    real(c_double) :: mass = 0
    real(c_double) :: csw = 0
    integer(c_int) :: periodic_time = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: f32_halo = 0
    integer(c_int) :: form = 0
    real(c_double) :: theta(4) = 0
    real(c_double) :: twisted_mass = 0
    real(c_double) :: twist_shifts(2) = 0
    real(c_double) :: space_hop = 0
    real(c_double) :: space_csw = 0
    real(c_double) :: cf = 0
    integer(c_int) :: has_space_csw = 0
    integer(c_int) :: open_time = 0
    integer(c_int) :: own_clover = 0
    integer(c_int) :: unused = 0
  end type

  type, bind(c) :: halograph_staggered_options
    integer(c_size_t) :: size = 72
    real(c_double) :: mass = 0
    integer(c_int) :: three_hop = 0
    integer(c_int) :: phases = 0
    integer(c_int) :: periodic_time = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: f32_halo = 0
    integer(c_int) :: form = 0
    real(c_double) :: theta(4) = 0
  end type

  type, bind(c) :: halograph_domain_wall_options
    integer(c_size_t) :: size = 80
    real(c_double) :: mass = 0
    real(c_double) :: m5 = 0
    integer(c_int) :: ls = 0
    integer(c_int) :: periodic_time = 0
    integer(c_int) :: precision = 0
    integer(c_int) :: f32_halo = 0
    integer(c_int) :: form = 0
    integer(c_int) :: unused = 0
    real(c_double) :: theta(4) = 0
  end type

  type, bind(c) :: halograph_schur_options
    integer(c_size_t) :: size = 32
    integer(c_int) :: parity = 0
    integer(c_int) :: asymmetric = 0
    integer(c_int) :: drop_dim(4) = 0
  end type

  type, bind(c) :: halograph_solver_options
    integer(c_size_t) :: size = 112
    real(c_double) :: tolerance = 0
    integer(c_int) :: method = 0
    integer(c_int) :: max_iterations = 0
    integer(c_int) :: fixed_steps = 0
    integer(c_int) :: basis = 0
    real(c_double) :: relaxation = 0
    integer(c_int) :: initial_guess = 0
    integer(c_int) :: domain_local = 0
    integer(c_int) :: sources = 0
    type(c_ptr) :: preconditioner = c_null_ptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_data = c_null_ptr
    real(c_double) :: slice_tolerance = 0
    real(c_double) :: heavy_quark_tolerance = 0
    integer(c_int) :: deflate = 0
    integer(c_int) :: unused = 0
    type(c_ptr) :: preconditioner_operator = c_null_ptr
  end type

  type, bind(c) :: halograph_solve_report
    integer(c_size_t) :: size = 64
    integer(c_int) :: outcome = 0
    integer(c_int) :: iterations = 0
    real(c_double) :: true_residual = 0
    integer(c_int) :: singular_site(4) = 0
    real(c_double) :: slice_residual = 0
    real(c_double) :: heavy_quark_residual = 0
    integer(c_int) :: fell_back = 0
    integer(c_int) :: unused = 0
  end type

  type, bind(c) :: halograph_multigrid_options
    integer(c_size_t) :: size = 208
    integer(c_int) :: levels = 0
    integer(c_int) :: links = 0
    integer(c_int) :: block(4, 3) = 0
    integer(c_int) :: vectors(3) = 0
    integer(c_int) :: setup_passes(3) = 0
    integer(c_int) :: smoothing_steps(3) = 0
    integer(c_int) :: max_iterations(3) = 0
    real(c_double) :: tolerance(3) = 0
    integer(c_int32_t) :: seed = 0
    integer(c_int) :: unused = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_data = c_null_ptr
    integer(c_int) :: smoother = 0
    integer(c_int) :: coarsest = 0
    integer(c_int) :: agglomerate = 0
    integer(c_int) :: deflate = 0
    real(c_double) :: twist_factor(3) = 0
    type(c_ptr) :: load = c_null_ptr
  end type

  type, bind(c) :: halograph_multigrid_info
    integer(c_size_t) :: size = 176
    integer(c_int) :: levels = 0
    integer(c_int) :: block(4, 3) = 0
    integer(c_int) :: vectors(3) = 0
    real(c_double) :: seconds(3) = 0
    integer(c_int) :: coarsest = 0
    integer(c_int) :: agglomerated = 0
    integer(c_int) :: all_levels = 0
    integer(c_int) :: deflated = 0
    integer(c_int) :: other_links = 0
    integer(c_int) :: advice = 0
    integer(c_int) :: updates = 0
    integer(c_int) :: unused = 0
    real(c_double) :: slowdown = 0
    real(c_double) :: lost_iterations = 0
    real(c_double) :: pass_iterations = 0
    real(c_double) :: upkeep_seconds(3) = 0
  end type

  type, bind(c) :: halograph_multigrid_system
    integer(c_size_t) :: size = 24
    type(c_ptr) :: schur = c_null_ptr
    integer(c_int) :: dagger = 0
    integer(c_int) :: normal = 0
  end type

  abstract interface
    integer(c_int) function halograph_callback(out, in, data) bind(c)
      import
      type(halograph_vector), value :: out
      type(halograph_vector), value :: in
      type(c_ptr), value :: data
    end function
  end interface

  interface
    integer(c_int) function halograph_context_create(comm, options, context) bind(c, &
        name='halograph_context_create_fortran')
      import
      integer(c_int), value :: comm
      type(halograph_context_options), intent(in), optional :: options
      type(halograph_context), intent(inout) :: context
    end function
    subroutine halograph_context_destroy(context) bind(c)
      import
      type(halograph_context), value :: context
    end subroutine
    integer(c_int) function halograph_context_get_info(context, info) bind(c)
      import
      type(halograph_context), value :: context
      type(halograph_context_info), intent(inout) :: info
    end function
    integer(c_int) function halograph_context_set_stream(context, stream) bind(c)
      import
      type(halograph_context), value :: context
      type(c_ptr), value :: stream
    end function
    integer(c_int) function halograph_context_wait(context) bind(c)
      import
      type(halograph_context), value :: context
    end function
    integer(c_int) function halograph_lattice_create(context, extents, options, lattice) bind(c)
      import
      type(halograph_context), value :: context
      integer(c_int), intent(in) :: extents(4)
      type(halograph_lattice_options), intent(in), optional :: options
      type(halograph_lattice), intent(inout) :: lattice
    end function
    subroutine halograph_lattice_destroy(lattice) bind(c)
      import
      type(halograph_lattice), value :: lattice
    end subroutine
    integer(c_int) function halograph_lattice_get_local_box(lattice, origin, extents) bind(c)
      import
      type(halograph_lattice), value :: lattice
      integer(c_int), intent(inout) :: origin(4)
      integer(c_int), intent(inout) :: extents(4)
    end function
    integer(c_int) function halograph_exchange_link_ghosts(lattice, n, links, format, ghosts) &
        bind(c)
      import
      type(halograph_lattice), value :: lattice
      integer(c_int), value :: n
      type(*), intent(in) :: links(*)
      type(halograph_format), intent(in) :: format
      type(c_ptr), intent(inout) :: ghosts(8)
    end function
    integer(c_int) function halograph_vector_create(lattice, n, precision, parity, sources, &
        vector) bind(c)
      import
      type(halograph_lattice), value :: lattice
      integer(c_int), value :: n
      integer(c_int), value :: precision
      integer(c_int), value :: parity
      integer(c_int), value :: sources
      type(halograph_vector), intent(inout) :: vector
    end function
    integer(c_int) function halograph_vector_wrap(lattice, n, precision, parity, sources, data, &
        vector) bind(c)
      import
      type(halograph_lattice), value :: lattice
      integer(c_int), value :: n
      integer(c_int), value :: precision
      integer(c_int), value :: parity
      integer(c_int), value :: sources
      type(c_ptr), value :: data
      type(halograph_vector), intent(inout) :: vector
    end function
    integer(c_int) function halograph_vector_view(vector, parity, view) bind(c)
      import
      type(halograph_vector), value :: vector
      integer(c_int), value :: parity
      type(halograph_vector), intent(inout) :: view
    end function
    subroutine halograph_vector_destroy(vector) bind(c)
      import
      type(halograph_vector), value :: vector
    end subroutine
    integer(c_int) function halograph_vector_get_data(vector, data) bind(c)
      import
      type(halograph_vector), value :: vector
      type(c_ptr), intent(inout) :: data
    end function
    integer(c_int) function halograph_vector_import(vector, source, data, format) bind(c)
      import
      type(halograph_vector), value :: vector
      integer(c_int), value :: source
      type(*), intent(in) :: data(*)
      type(halograph_format), intent(in) :: format
    end function
    integer(c_int) function halograph_vector_export(vector, source, data, format, largest) bind(c)
      import
      type(halograph_vector), value :: vector
      integer(c_int), value :: source
      type(*), intent(inout) :: data(*)
      type(halograph_format), intent(in) :: format
      real(c_double), intent(inout), optional :: largest
    end function
    integer(c_int) function halograph_zero(y) bind(c)
      import
      type(halograph_vector), value :: y
    end function
    integer(c_int) function halograph_copy(y, x) bind(c)
      import
      type(halograph_vector), value :: y
      type(halograph_vector), value :: x
    end function
    integer(c_int) function halograph_axpby(a, x, b, y) bind(c)
      import
      complex(c_double_complex), intent(in) :: a
      type(halograph_vector), value :: x
      complex(c_double_complex), intent(in) :: b
      type(halograph_vector), value :: y
    end function
    integer(c_int) function halograph_block_axpy(a, x_count, x, y_count, y) bind(c)
      import
      complex(c_double_complex), intent(in) :: a(*)
      integer(c_int), value :: x_count
      type(halograph_vector), intent(in) :: x(*)
      integer(c_int), value :: y_count
      type(halograph_vector), intent(in) :: y(*)
    end function
    integer(c_int) function halograph_block_dot(x_count, x, y_count, y, options, results) bind(c)
      import
      integer(c_int), value :: x_count
      type(halograph_vector), intent(in) :: x(*)
      integer(c_int), value :: y_count
      type(halograph_vector), intent(in) :: y(*)
      type(halograph_dot_options), intent(in), optional :: options
      complex(c_double_complex), intent(inout) :: results(*)
    end function
    integer(c_int) function halograph_norm(x, results) bind(c)
      import
      type(halograph_vector), value :: x
      real(c_double), intent(inout) :: results(*)
    end function
    integer(c_int) function halograph_halo_create(like, depth, halo) bind(c)
      import
      type(halograph_vector), value :: like
      integer(c_int), value :: depth
      type(halograph_halo), intent(inout) :: halo
    end function
    subroutine halograph_halo_destroy(halo) bind(c)
      import
      type(halograph_halo), value :: halo
    end subroutine
    integer(c_int) function halograph_halo_exchange(halo, vector) bind(c)
      import
      type(halograph_halo), value :: halo
      type(halograph_vector), value :: vector
    end function
    integer(c_int) function halograph_halo_get_ghosts(halo, ghosts) bind(c)
      import
      type(halograph_halo), value :: halo
      type(c_ptr), intent(inout) :: ghosts(8)
    end function
    integer(c_int) function halograph_gauge_get_info(file, info) bind(c)
      import
      type(halograph_gauge_file), value :: file
      type(halograph_gauge_info), intent(inout) :: info
    end function
    integer(c_int) function halograph_gauge_get_warning(file, index, text) bind(c)
      import
      type(halograph_gauge_file), value :: file
      integer(c_int), value :: index
      type(c_ptr), intent(inout) :: text
    end function
    integer(c_int) function halograph_gauge_export_links(file, lattice, data, format, largest) &
        bind(c)
      import
      type(halograph_gauge_file), value :: file
      type(halograph_lattice), value :: lattice
      type(*), intent(inout) :: data(*)
      type(halograph_format), intent(in) :: format
      real(c_double), intent(inout), optional :: largest
    end function
    subroutine halograph_gauge_destroy(file) bind(c)
      import
      type(halograph_gauge_file), value :: file
    end subroutine
    integer(c_int) function halograph_coarse_create(lattice, options, m) bind(c)
      import
      type(halograph_lattice), value :: lattice
      type(halograph_coarse_options), intent(in), optional :: options
      type(halograph_operator), intent(inout) :: m
    end function
    integer(c_int) function halograph_coarse_set_links(m, links, links_format, clover, &
        clover_format) bind(c)
      import
      type(halograph_operator), value :: m
      type(*), intent(in) :: links(*)
      type(halograph_format), intent(in) :: links_format
      type(*), intent(in) :: clover(*)
      type(halograph_format), intent(in) :: clover_format
    end function
    integer(c_int) function halograph_coarse_set_kappa(m, kappa) bind(c)
      import
      type(halograph_operator), value :: m
      real(c_double), value :: kappa
    end function
    integer(c_int) function halograph_coarse_set_twisted_mass(m, mu) bind(c)
      import
      type(halograph_operator), value :: m
      real(c_double), value :: mu
    end function
    integer(c_int) function halograph_coarse_export_links(m, data, format, largest) bind(c)
      import
      type(halograph_operator), value :: m
      type(*), intent(inout) :: data(*)
      type(halograph_format), intent(in) :: format
      real(c_double), intent(inout), optional :: largest
    end function
    integer(c_int) function halograph_coarse_export_clover(m, data, format, largest) bind(c)
      import
      type(halograph_operator), value :: m
      type(*), intent(inout) :: data(*)
      type(halograph_format), intent(in) :: format
      real(c_double), intent(inout), optional :: largest
    end function
    integer(c_int) function halograph_apply_coarse(out, in_a, in_b, m, kappa, parity, dslash, &
        clover, dagger, comm_dim, halo) bind(c)
      import
      type(halograph_vector), value :: out
      type(halograph_vector), value :: in_a
      type(halograph_vector), value :: in_b
      type(halograph_operator), value :: m
      real(c_double), value :: kappa
      integer(c_int), value :: parity
      integer(c_int), value :: dslash
      integer(c_int), value :: clover
      integer(c_int), value :: dagger
      integer(c_int), intent(in), optional :: comm_dim(4)
      integer(c_int), value :: halo
    end function
    integer(c_int) function halograph_wilson_create(lattice, options, d) bind(c)
      import
      type(halograph_lattice), value :: lattice
      type(halograph_wilson_options), intent(in), optional :: options
      type(halograph_operator), intent(inout) :: d
    end function
    integer(c_int) function halograph_staggered_create(lattice, options, d) bind(c)
      import
      type(halograph_lattice), value :: lattice
      type(halograph_staggered_options), intent(in), optional :: options
      type(halograph_operator), intent(inout) :: d
    end function
    integer(c_int) function halograph_domain_wall_create(lattice, options, d) bind(c)
      import
      type(halograph_lattice), value :: lattice
      type(halograph_domain_wall_options), intent(in), optional :: options
      type(halograph_operator), intent(inout) :: d
    end function
    integer(c_int) function halograph_fine_in_f32(d, single) bind(c)
      import
      type(halograph_operator), value :: d
      type(halograph_operator), intent(inout) :: single
    end function
    integer(c_int) function halograph_fine_set_links(d, links, format) bind(c)
      import
      type(halograph_operator), value :: d
      type(*), intent(in) :: links(*)
      type(halograph_format), intent(in) :: format
    end function
    integer(c_int) function halograph_staggered_set_links(d, one_hop, three_hop, format) bind(c)
      import
      type(halograph_operator), value :: d
      type(*), intent(in) :: one_hop(*)
      type(*), intent(in) :: three_hop(*)
      type(halograph_format), intent(in) :: format
    end function
    integer(c_int) function halograph_wilson_set_links(d, links, links_format, clover, &
        clover_format) bind(c)
      import
      type(halograph_operator), value :: d
      type(*), intent(in) :: links(*)
      type(halograph_format), intent(in) :: links_format
      type(*), intent(in) :: clover(*)
      type(halograph_format), intent(in) :: clover_format
    end function
    integer(c_int) function halograph_fine_read_links(d, file) bind(c)
      import
      type(halograph_operator), value :: d
      type(halograph_gauge_file), value :: file
    end function
    integer(c_int) function halograph_fine_set_mass(d, mass) bind(c)
      import
      type(halograph_operator), value :: d
      real(c_double), value :: mass
    end function
    integer(c_int) function halograph_wilson_set_twisted_mass(d, mu, even_shift, odd_shift) &
        bind(c)
      import
      type(halograph_operator), value :: d
      real(c_double), value :: mu
      real(c_double), value :: even_shift
      real(c_double), value :: odd_shift
    end function
    integer(c_int) function halograph_embed(five, four, how) bind(c)
      import
      type(halograph_vector), value :: five
      type(halograph_vector), value :: four
      integer(c_int), value :: how
    end function
    integer(c_int) function halograph_extract(four, five, how) bind(c)
      import
      type(halograph_vector), value :: four
      type(halograph_vector), value :: five
      integer(c_int), value :: how
    end function
    integer(c_int) function halograph_schur_create(m, options, schur) bind(c)
      import
      type(halograph_operator), value :: m
      type(halograph_schur_options), intent(in), optional :: options
      type(halograph_operator), intent(inout) :: schur
    end function
    integer(c_int) function halograph_schur_prepare(schur, reduced, b) bind(c)
      import
      type(halograph_operator), value :: schur
      type(halograph_vector), value :: reduced
      type(halograph_vector), value :: b
    end function
    integer(c_int) function halograph_schur_reconstruct(schur, x, b) bind(c)
      import
      type(halograph_operator), value :: schur
      type(halograph_vector), value :: x
      type(halograph_vector), value :: b
    end function
    integer(c_int) function halograph_callback_create(like, apply, adjoint, data, a) bind(c)
      import
      type(halograph_vector), value :: like
      procedure(halograph_callback) :: apply
      procedure(halograph_callback), optional :: adjoint
      type(c_ptr), value :: data
      type(halograph_operator), intent(inout) :: a
    end function
    integer(c_int) function halograph_operator_apply(a, out, in, dagger) bind(c)
      import
      type(halograph_operator), value :: a
      type(halograph_vector), value :: out
      type(halograph_vector), value :: in
      integer(c_int), value :: dagger
    end function
    integer(c_int) function halograph_operator_get_info(a, info) bind(c)
      import
      type(halograph_operator), value :: a
      type(halograph_operator_info), intent(inout) :: info
    end function
    subroutine halograph_operator_destroy(a) bind(c)
      import
      type(halograph_operator), value :: a
    end subroutine
    integer(c_int) function halograph_solver_create(a, inner, options, solver) bind(c)
      import
      type(halograph_operator), value :: a
      type(halograph_operator), value :: inner
      type(halograph_solver_options), intent(in), optional :: options
      type(halograph_solver), intent(inout) :: solver
    end function
    subroutine halograph_solver_destroy(solver) bind(c)
      import
      type(halograph_solver), value :: solver
    end subroutine
    integer(c_int) function halograph_solver_set_tolerance(solver, tolerance) bind(c)
      import
      type(halograph_solver), value :: solver
      real(c_double), value :: tolerance
    end function
    integer(c_int) function halograph_solve(solver, x, b, report) bind(c)
      import
      type(halograph_solver), value :: solver
      type(halograph_vector), value :: x
      type(halograph_vector), value :: b
      type(halograph_solve_report), intent(inout), optional :: report
    end function
    integer(c_int) function halograph_solver_get_report(solver, source, report) bind(c)
      import
      type(halograph_solver), value :: solver
      integer(c_int), value :: source
      type(halograph_solve_report), intent(inout) :: report
    end function
    integer(c_int) function halograph_solver_get_history(solver, source, capacity, residuals, &
        count) bind(c)
      import
      type(halograph_solver), value :: solver
      integer(c_int), value :: source
      integer(c_int), value :: capacity
      real(c_double), intent(inout) :: residuals(*)
      integer(c_int), intent(inout) :: count
    end function
    integer(c_int) function halograph_transfer_create(vectors, block, transfer) bind(c)
      import
      type(halograph_vector), value :: vectors
      integer(c_int), intent(in) :: block(4)
      type(halograph_transfer), intent(inout) :: transfer
    end function
    subroutine halograph_transfer_destroy(transfer) bind(c)
      import
      type(halograph_transfer), value :: transfer
    end subroutine
    integer(c_int) function halograph_transfer_set_vectors(transfer, vectors) bind(c)
      import
      type(halograph_transfer), value :: transfer
      type(halograph_vector), value :: vectors
    end function
    integer(c_int) function halograph_transfer_get_lattice(transfer, lattice) bind(c)
      import
      type(halograph_transfer), value :: transfer
      type(halograph_lattice), intent(inout) :: lattice
    end function
    integer(c_int) function halograph_restrict(transfer, coarse, fine) bind(c)
      import
      type(halograph_transfer), value :: transfer
      type(halograph_vector), value :: coarse
      type(halograph_vector), value :: fine
    end function
    integer(c_int) function halograph_prolong(transfer, fine, coarse) bind(c)
      import
      type(halograph_transfer), value :: transfer
      type(halograph_vector), value :: fine
      type(halograph_vector), value :: coarse
    end function
    integer(c_int) function halograph_coarsen(transfer, m, fine) bind(c)
      import
      type(halograph_transfer), value :: transfer
      type(halograph_operator), value :: m
      type(halograph_operator), value :: fine
    end function
    integer(c_int) function halograph_multigrid_create(d, options, multigrid) bind(c)
      import
      type(halograph_operator), value :: d
      type(halograph_multigrid_options), intent(in), optional :: options
      type(halograph_multigrid), intent(inout) :: multigrid
    end function
    subroutine halograph_multigrid_destroy(multigrid) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
    end subroutine
    integer(c_int) function halograph_multigrid_update(multigrid) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
    end function
    integer(c_int) function halograph_multigrid_improve(multigrid, passes) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      integer(c_int), value :: passes
    end function
    integer(c_int) function halograph_multigrid_renew(multigrid) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
    end function
    integer(c_int) function halograph_multigrid_maintain(multigrid, done) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      integer(c_int), intent(inout), optional :: done
    end function
    integer(c_int) function halograph_multigrid_solver_create(multigrid, options, solver) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      type(halograph_solver_options), intent(in), optional :: options
      type(halograph_solver), intent(inout) :: solver
    end function
    integer(c_int) function halograph_multigrid_solver_create_for(multigrid, system, options, &
        solver) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      type(halograph_multigrid_system), intent(in) :: system
      type(halograph_solver_options), intent(in), optional :: options
      type(halograph_solver), intent(inout) :: solver
    end function
    integer(c_int) function halograph_multigrid_get_info(multigrid, info) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      type(halograph_multigrid_info), intent(inout) :: info
    end function
    integer(c_int) function halograph_multigrid_get_level(multigrid, level, transfer, m) bind(c)
      import
      type(halograph_multigrid), value :: multigrid
      integer(c_int), value :: level
      type(halograph_transfer), intent(inout) :: transfer
      type(halograph_operator), intent(inout) :: m
    end function
  end interface

contains

  function halograph_last_error() result(answer)
    character(:), allocatable :: answer
    interface
      type(c_ptr) function in_c() bind(c, name='halograph_last_error')
        import
      end function
    end interface
    answer = halograph_string(in_c())
  end function

  function halograph_version() result(answer)
    character(:), allocatable :: answer
    interface
      type(c_ptr) function in_c() bind(c, name='halograph_version')
        import
      end function
    end interface
    answer = halograph_string(in_c())
  end function

  function halograph_gauge_open(context, path, ignore_mismatch, file) result(answer)
    type(halograph_context), value :: context
    character(*), intent(in) :: path
    integer(c_int), value :: ignore_mismatch
    type(halograph_gauge_file), intent(inout) :: file
    integer(c_int) :: answer
    interface
      integer(c_int) function in_c(context, path, ignore_mismatch, file) bind(c, &
        name='halograph_gauge_open')
        import
        type(halograph_context), value :: context
        character(kind=c_char), intent(in) :: path(*)
        integer(c_int), value :: ignore_mismatch
        type(halograph_gauge_file), intent(inout) :: file
      end function
    end interface
    answer = in_c(context, trim(path)//c_null_char, ignore_mismatch, file)
  end function

  function halograph_gauge_open_with(context, path, options, file) result(answer)
    type(halograph_context), value :: context
    character(*), intent(in) :: path
    type(halograph_gauge_options), intent(in), optional :: options
    type(halograph_gauge_file), intent(inout) :: file
    integer(c_int) :: answer
    interface
      integer(c_int) function in_c(context, path, options, file) bind(c, &
        name='halograph_gauge_open_with')
        import
        type(halograph_context), value :: context
        character(kind=c_char), intent(in) :: path(*)
        type(halograph_gauge_options), intent(in), optional :: options
        type(halograph_gauge_file), intent(inout) :: file
      end function
    end interface
    answer = in_c(context, trim(path)//c_null_char, options, file)
  end function

  function halograph_multigrid_save(multigrid, path) result(answer)
    type(halograph_multigrid), value :: multigrid
    character(*), intent(in) :: path
    integer(c_int) :: answer
    interface
      integer(c_int) function in_c(multigrid, path) bind(c, name='halograph_multigrid_save')
        import
        type(halograph_multigrid), value :: multigrid
        character(kind=c_char), intent(in) :: path(*)
      end function
    end interface
    answer = in_c(multigrid, trim(path)//c_null_char)
  end function

  ! The text that a C pointer holds.
  function halograph_string(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(pointer, letters, [strlen(pointer)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

end module
