! Cholesky factors that the library keeps for later calls.
module batcheig_factors
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_outcomes
  use batcheig_problems
  use batcheig_reports, only: batcheig_report, read_report
  use batcheig_solvers, only: batcheig_solver, handle_of, require_usable
  use batcheig_views
  implicit none
  private
  public :: batcheig_factor, batcheig_factorise, batcheig_factor_destroy, factorise_stack, set_factors, copy_factor

  !> The Cholesky factor of one B, on the device that made it. Assignment copies only the handle.
  type :: batcheig_factor
    private
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int32_t) :: scalar = BATCHEIG_FLOAT64
  end type

  !> Factors the B of each problem of a list. Factors that the array already holds are destroyed.
  interface batcheig_factorise
    module procedure factorise_list
  end interface

contains

  subroutine factorise_list(problems, factors, info, solver, stream, stat, errmsg, report)
    type(batcheig_problem), intent(in) :: problems(:)
    type(batcheig_factor), intent(inout) :: factors(:)
    integer, intent(out), optional :: info(:), stat
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_report), intent(out), optional :: report
    type(failure) :: f
    type(c_ptr) :: batch

    call describe(f, problems, batch)
    call run(f, batch, scalar_of(problems), size(problems, kind=c_int64_t), factors, info, solver, stream, report)
    call conclude(f, stat, errmsg, seen=(present(info) .or. present(report)) .and. has_run(f))
  end subroutine

  subroutine factorise_stack(scalar, b, factors, info, n, uplo, solver, stream, stat, errmsg, report)
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: b
    type(batcheig_factor), intent(inout) :: factors(:)
    integer, intent(out), optional :: info(:), stat
    integer, intent(in), optional :: n(:)
    character, intent(in), optional :: uplo
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_report), intent(out), optional :: report
    type(failure) :: f
    type(c_ptr) :: batch

    call require_entries(f, 'n', n, b%extent(3))
    call describe_bs(f, scalar, b, n, chosen(uplo=uplo), batch)
    call run(f, batch, scalar, b%extent(3), factors, info, solver, stream, report)
    call conclude(f, stat, errmsg, seen=(present(info) .or. present(report)) .and. has_run(f))
  end subroutine

  ! Factors the batch's B's, unless the call has failed already, and destroys it. Old factors make way for the new.
  subroutine run(f, batch, scalar, problems, factors, info, solver, stream, report)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int32_t), intent(in) :: scalar
    integer(c_int64_t), intent(in) :: problems
    type(batcheig_factor), intent(inout) :: factors(:)
    integer, intent(out), optional :: info(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    type(batcheig_report), intent(out), optional :: report
    type(c_ptr), allocatable :: handles(:)

    call require_usable(f, solver)
    call require(f, size(factors) == problems, 'factors', 'has # entries, but there are # problems', &
      [size(factors, kind=c_int64_t), problems])
    call require_entries(f, 'info', info, problems)
    if (present(stream)) call check(f, batcheig_batch_set_stream(batch, stream))
    allocate (handles(size(factors)))
    if (.not. failed(f)) call check(f, c_factorise(handle_of(solver), batch, problems, handles))
    if (has_run(f)) then
      call batcheig_factor_destroy(factors)
      factors%handle = handles
      factors%scalar = scalar
    end if
    call give_outcomes(f, batch, info)
    if (present(report)) call read_report(f, batch, problems, report)
    call batcheig_batch_destroy(batch)
  end subroutine

  ! The C interface cannot see the type of x, and would write as many bytes as the factor's own type takes.
  subroutine copy_factor(factor, scalar, x, uplo, stat, errmsg)
    type(batcheig_factor), intent(in) :: factor
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: x
    character, intent(in), optional :: uplo
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(choice) :: asked

    asked = chosen(uplo=uplo)
    call require(f, c_associated(factor%handle), 'factor', 'has not been made, or has been destroyed')
    call require(f, scan(asked%uplo, 'LlUu') == 1, 'uplo', "must be 'L' or 'U'")
    call require(f, scalar == factor%scalar, 'x', 'differs from the factor in type or kind')
    call require(f, x%extent(1) == x%extent(2), 'x', 'is # x #, but must be square', x%extent(1:2))
    call require_columns(f, 'x', x)
    if (.not. failed(f)) call check(f, c_factor_copy(factor%handle, triangle_of(asked), address_of(x), x%extent(1), &
      ld(x), BATCHEIG_COLUMN_MAJOR))
    call conclude(f, stat, errmsg)
  end subroutine

  !> Frees a factor, or an array of them.
  impure elemental subroutine batcheig_factor_destroy(factor)
    type(batcheig_factor), intent(inout) :: factor
    call c_factor_destroy(factor%handle)
    factor%handle = c_null_ptr
  end subroutine

  ! The C interface takes a null handle for no factor, and would solve with B = I.
  subroutine set_factors(f, batch, factors, problems)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    type(batcheig_factor), intent(in) :: factors(:)
    integer(c_int64_t), intent(in) :: problems
    type(c_ptr), allocatable :: handles(:)
    integer(c_int64_t) :: k

    call require(f, size(factors) == 1 .or. size(factors) == problems, 'factors', &
      'has # entries, but there are # problems', [size(factors, kind=c_int64_t), problems])
    allocate (handles(size(factors)))
    do k = 1, size(factors)
      handles(k) = factors(k)%handle
      call require(f, c_associated(handles(k)), 'factors(#)', 'has not been made, or has been destroyed', [k])
    end do
    if (failed(f)) return
    if (size(factors) == 1) then
      call check(f, batcheig_batch_set_factor(batch, BATCHEIG_EVERY_PROBLEM, handles(1)))
    else
      call check(f, batcheig_batch_set_each_factor(batch, problems, handles))
    end if
  end subroutine
end module
