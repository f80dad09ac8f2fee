! Solves the Wilson equation by multigrid, on links that the program holds in its own array.
!
! The links are a pure gauge, U_mu(x) = g(x) g(x + mu)^+. So a source g(x) v, with a constant spinor
! v, is an eigenvector with the mass as its eigenvalue, and the answer is known.

program multigrid_from_fortran
  use, intrinsic :: iso_fortran_env, only: error_unit, real64
  use halograph
  use mpi
  implicit none

  real(real64), parameter :: mass = 0.05_real64
  type(halograph_format), parameter :: plain = &
    halograph_format(order=HALOGRAPH_LEXICOGRAPHIC, precision=HALOGRAPH_F64)
  ! A matrix is indexed by row and then by column, as Fortran stores it.
  type(halograph_format), parameter :: by_columns = &
    halograph_format(order=HALOGRAPH_LEXICOGRAPHIC, precision=HALOGRAPH_F64, column_major=1)

  type(halograph_context) :: context
  type(halograph_lattice) :: lattice
  type(halograph_operator) :: d
  type(halograph_multigrid) :: multigrid
  type(halograph_solver) :: solver
  type(halograph_vector) :: x, b
  type(halograph_solve_report) :: report
  complex(real64), allocatable :: links(:, :, :, :, :, :, :), source(:, :, :, :, :, :)
  complex(real64), allocatable :: solution(:, :, :, :, :, :)
  integer :: whole(4), origin(4), local(4), rank, ranks, ierror
  real(real64) :: deviation
  logical :: passed

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  whole = [4, 4, 4, 8*ranks]

  call check(halograph_context_create(MPI_COMM_WORLD, context=context))
  call check(halograph_lattice_create(context, whole, lattice=lattice))
  call check(halograph_lattice_get_local_box(lattice, origin, local))
  call make_fields()

  call check(halograph_wilson_create(lattice, &
                                     halograph_wilson_options(mass=mass, periodic_time=1), d))
  call check(halograph_fine_set_links(d, links, by_columns))
  call check(halograph_multigrid_create(d, multigrid=multigrid))
  call check(halograph_multigrid_solver_create(multigrid, &
                                               halograph_solver_options(tolerance=1d-12), solver))
  call check(halograph_vector_create(lattice, 12, HALOGRAPH_F64, HALOGRAPH_BOTH_PARITIES, 1, x))
  call check(halograph_vector_create(lattice, 12, HALOGRAPH_F64, HALOGRAPH_BOTH_PARITIES, 1, b))

  call check(halograph_vector_import(b, 0, source, plain))
  call check(halograph_solve(solver, x, b, report))
  call check(halograph_vector_export(x, 0, solution, plain))

  deviation = maxval(abs(mass*solution - source))
  call MPI_Allreduce(MPI_IN_PLACE, deviation, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, &
                     ierror)
  passed = deviation < 1d-8
  if (rank == 0) then
    print '(3a, i0, a, es8.2)', 'halograph ', halograph_version(), ' took ', report%iterations, &
      ' iterations, and the largest error is ', deviation
    print '(a)', merge('passed', 'FAILED', passed)
  end if

  call halograph_vector_destroy(x)
  call halograph_vector_destroy(b)
  call halograph_solver_destroy(solver)
  call halograph_multigrid_destroy(multigrid)
  call halograph_operator_destroy(d)
  call halograph_lattice_destroy(lattice)
  call halograph_context_destroy(context)
  call MPI_Finalize(ierror)
  if (.not. passed) error stop 1

contains

  subroutine check(status)
    integer, intent(in) :: status

    if (status /= HALOGRAPH_SUCCESS) then
      write (error_unit, '(a)') halograph_last_error()
      call MPI_Abort(MPI_COMM_WORLD, 1, ierror)
    end if
  end subroutine

  ! A reflection in colour space, about an axis that changes from site to site.
  function g(site)
    integer, intent(in) :: site(4)
    complex(real64) :: g(3, 3), axis(3)
    integer :: i

    axis = [(exp(cmplx(0, i*dot_product(modulo(site, whole), [1, 3, 7, 13]), real64)), i=1, 3)]
    do i = 1, 3
      g(:, i) = 2*axis*conjg(axis(i))/3
      g(i, i) = g(i, i) - 1
    end do
  end function

  subroutine make_fields()
    complex(real64) :: v(3, 4)
    integer :: i, j, k, l, mu, site(4), ahead(4)

    v = reshape([(cmplx(i, 1, real64), i=1, 12)], shape(v))
    allocate (links(3, 3, 4, local(1), local(2), local(3), local(4)))
    allocate (source(3, 4, local(1), local(2), local(3), local(4)))
    allocate (solution, mold=source)
    do l = 1, local(4)
      do k = 1, local(3)
        do j = 1, local(2)
          do i = 1, local(1)
            site = origin + [i, j, k, l] - 1
            source(:, :, i, j, k, l) = matmul(g(site), v)
            do mu = 1, 4
              ahead = site
              ahead(mu) = site(mu) + 1
              links(:, :, mu, i, j, k, l) = matmul(g(site), conjg(transpose(g(ahead))))
            end do
          end do
        end do
      end do
    end do
  end subroutine

end program
