! The collective calls of batcheig/mpi.h. mpi_library.cpp finds them at run time, so that only their callers need MPI.
module batcheig_ranks
  use batcheig_c_interface
  use batcheig_failures
  implicit none
  private
  public :: solve_among_ranks, place_among_ranks

  abstract interface
    integer(c_int32_t) function mpi_solve(solver, comm, batch) bind(C)
      import
      type(c_ptr), value :: solver, batch
      integer(c_int), value :: comm
    end function

    integer(c_int32_t) function mpi_refuse(comm, reason) bind(C)
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: reason(*)
    end function

    integer(c_int32_t) function mpi_place(comm, options) bind(C)
      import
      integer(c_int), value :: comm
      type(c_ptr), value :: options
    end function
  end interface

  interface
    type(c_funptr) function find_mpi_function(name, complaint) bind(C, name='batcheig_fortran_find_mpi_function')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: complaint
    end function
  end interface

contains

  ! A rank that has already failed must take part too, or the others would wait for ever.
  subroutine solve_among_ranks(f, solver, comm, batch)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: solver, batch
    integer, intent(in) :: comm
    procedure(mpi_solve), pointer :: solve
    procedure(mpi_refuse), pointer :: refuse
    type(c_funptr) :: address
    integer(c_int32_t) :: code

    if (failed(f)) then
      if (.not. found(f, 'batcheig_mpi_refuse_fortran', address)) return
      call c_f_procpointer(address, refuse)
      code = refuse(comm, trim(f%message)//c_null_char)
      f%code = BATCHEIG_SUCCESS  ! The library's message names the rank as well.
    else
      if (.not. found(f, 'batcheig_mpi_solve_fortran', address)) return
      call c_f_procpointer(address, solve)
      code = solve(solver, comm, batch)
    end if
    call check(f, code)
  end subroutine

  subroutine place_among_ranks(f, comm, options)
    type(failure), intent(inout) :: f
    integer, intent(in) :: comm
    type(c_ptr), intent(in) :: options
    procedure(mpi_place), pointer :: place
    type(c_funptr) :: address

    if (.not. found(f, 'batcheig_mpi_place_fortran', address)) return
    call c_f_procpointer(address, place)
    call check(f, place(comm, options))
  end subroutine

  logical function found(f, name, address)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(c_funptr), intent(out) :: address
    type(c_ptr) :: complaint

    address = find_mpi_function(name//c_null_char, complaint)
    found = c_associated(address)
    if (.not. found) call fail(f, BATCHEIG_ERROR_BACKEND_UNAVAILABLE, 'comm needs libbatcheig_mpi:', from_c(complaint))
  end function
end module
