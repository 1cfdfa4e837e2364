! Hands the caller what became of each problem of a blocking call or a job.
module batcheig_outcomes
  use batcheig_c_interface
  use batcheig_failures
  implicit none
  private
  public :: refused, has_run, require_entries, require_outcomes, give_outcomes, read_outcomes

  ! The info of every problem of a call that did no work.
  integer, parameter :: refused = -1

contains

  logical function has_run(f)
    type(failure), intent(in) :: f
    has_run = f%code == BATCHEIG_SUCCESS .or. f%code == BATCHEIG_ERROR_PROBLEM_FAILED
  end function

  subroutine require_outcomes(f, problems, info, found, device, matrix)
    type(failure), intent(inout) :: f
    integer(c_int64_t), intent(in) :: problems
    integer, intent(in), optional :: info(:), found(:), device(:), matrix(:)

    call require_entries(f, 'info', info, problems)
    call require_entries(f, 'found', found, problems)
    call require_entries(f, 'device', device, problems)
    call require_entries(f, 'matrix', matrix, problems)
  end subroutine

  subroutine give_outcomes(f, batch, info, found, device, matrix, cause)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:)
    character(*), intent(out), optional :: cause

    if (present(info)) call read_outcomes(f, batch, batcheig_batch_get_statuses, refused, info)
    if (present(found)) call read_outcomes(f, batch, batcheig_batch_get_found, 0, found)
    if (present(device)) call read_outcomes(f, batch, batcheig_batch_get_devices, -1, device)
    if (present(matrix)) call read_outcomes(f, batch, batcheig_batch_get_matrices, BATCHEIG_MATRIX_NONE, matrix)
    if (present(cause)) call read_cause(f, batch, cause)
  end subroutine

  subroutine read_outcomes(f, batch, getter, otherwise, outcomes)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    procedure(outcome_getter) :: getter
    integer, intent(in) :: otherwise
    integer, intent(out) :: outcomes(:)

    outcomes = otherwise
    if (has_run(f)) call check(f, getter(batch, size(outcomes, kind=c_int64_t), outcomes))
  end subroutine

  subroutine read_cause(f, batch, cause)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    character(*), intent(out) :: cause
    type(c_ptr) :: text

    cause = ''
    if (has_run(f)) call check(f, batcheig_batch_get_cause(batch, text))
    if (has_run(f)) cause = from_c(text)
  end subroutine

  subroutine require_entries(f, name, entries, problems)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    integer, intent(in), optional :: entries(:)
    integer(c_int64_t), intent(in) :: problems

    if (present(entries)) call require(f, size(entries) == problems, name, 'has # entries, but there are # problems', &
      [size(entries, kind=c_int64_t), problems])
  end subroutine
end module
