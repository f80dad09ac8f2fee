! What the Fortran module does beyond naming the C calls: sizes, strings, lists and callbacks.

module doubling
  use halograph
  implicit none
contains
  integer(c_int) function twice(out, in, data) bind(c)
    type(halograph_vector), value :: out, in
    type(c_ptr), value :: data
    integer, pointer :: calls

    call c_f_pointer(data, calls)
    calls = calls + 1
    twice = halograph_axpby((2d0, 0d0), in, (0d0, 0d0), out)
  end function
end module

program calls
  use doubling
  use mpi
  implicit none

  type(halograph_context) :: context
  type(halograph_lattice) :: lattice
  type(halograph_vector) :: v(2)
  type(halograph_operator) :: a
  type(halograph_solver) :: solver
  type(halograph_gauge_file) :: file
  type(halograph_multigrid_options) :: options
  type(halograph_format) :: plain
  type(halograph_solve_report) :: report
  character(40) :: path = 'no such file'
  complex(c_double_complex) :: values(2, 16), dots(2, 2)
  integer, target :: count = 0
  integer :: i, ierror

  call MPI_Init(ierror)
  call expect(options%size == c_sizeof(options) .and. plain%size == c_sizeof(plain), 'sizes')
  call expect(all(shape(options%block) == [4, 3]), 'the order of indices')
  call check(halograph_context_create(MPI_COMM_WORLD, context=context))
  call expect(halograph_gauge_open(context, path, 0, file) == HALOGRAPH_INVALID_ARGUMENT, 'a file')
  call expect(index(halograph_last_error(), 'no such file') > 0, 'a message')
  call expect(index(halograph_last_error(), 'no such file  ') == 0, 'trailing blanks')

  call check(halograph_lattice_create(context, [2, 2, 2, 2], lattice=lattice))
  do i = 1, 2
    call check(halograph_vector_create(lattice, 2, HALOGRAPH_F64, HALOGRAPH_BOTH_PARITIES, 1, v(i)))
  end do
  values = (0d0, 1d0)
  plain = halograph_format(order=HALOGRAPH_LEXICOGRAPHIC, precision=HALOGRAPH_F64)
  call check(halograph_vector_import(v(1), 0, values, plain))
  call check(halograph_callback_create(v(1), twice, data=c_loc(count), a=a))
  call check(halograph_solver_create(a, halograph_operator(), solver=solver))
  call check(halograph_solve(solver, v(2), v(1), report))
  call expect(report%iterations == 1 .and. count >= 2, 'calls')
  call check(halograph_block_dot(2, v, 2, v, results=dots))
  call expect(all(abs(dots - reshape([32, 16, 16, 8], [2, 2])) < 1d-12), 'dots')

  call halograph_solver_destroy(solver)
  call halograph_operator_destroy(a)
  call halograph_vector_destroy(v(1))
  call halograph_vector_destroy(v(2))
  call halograph_lattice_destroy(lattice)
  call halograph_context_destroy(context)
  call MPI_Finalize(ierror)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop what
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status

    call expect(status == HALOGRAPH_SUCCESS, halograph_last_error())
  end subroutine

end program
