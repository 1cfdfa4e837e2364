! Batches that are solved while the program goes on.
module batcheig_jobs
  use batcheig_batches, only: set_request
  use batcheig_c_interface
  use batcheig_factors, only: batcheig_factor
  use batcheig_failures
  use batcheig_outcomes
  use batcheig_problems, only: batcheig_problem, describe
  use batcheig_reports, only: batcheig_report, read_report
  use batcheig_solvers, only: batcheig_solver, handle_of, require_usable
  implicit none
  private
  public :: batcheig_job, batcheig_submit, batcheig_job_wait, batcheig_job_ended, batcheig_job_progress
  public :: batcheig_job_cancel, batcheig_job_destroy, submit_batch

  !> A batch that is being solved. Like an MPI request, it is empty before batcheig_submit and after batcheig_job_wait.
  type :: batcheig_job
    private
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t) :: problems = 0
  end type

  !> As batcheig_solve for a list, but returns once the problems are checked and queued.
  interface batcheig_submit
    module procedure submit_problems
  end interface

contains

  subroutine submit_problems(job, problems, itype, cutoff, verify, factors, solver, stream, stat, errmsg)
    type(batcheig_job), intent(inout) :: job
    type(batcheig_problem), intent(in) :: problems(:)
    integer, intent(in), optional :: itype
    real(c_double), intent(in), optional :: cutoff
    logical, intent(in), optional :: verify
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: batch

    call describe(f, problems, batch)
    call set_request(f, batch, size(problems, kind=c_int64_t), itype, factors, stream, cutoff, verify)
    call submit_batch(f, batch, size(problems, kind=c_int64_t), solver, job)
    call conclude(f, stat, errmsg)
  end subroutine

  ! Submits the batch, unless the call has failed already, and destroys it.
  subroutine submit_batch(f, batch, problems, solver, job)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: problems
    type(batcheig_solver), intent(in), optional :: solver
    type(batcheig_job), intent(inout) :: job

    call require(f, is_empty(job), 'job', 'holds an earlier batch: wait for it first')
    call require_usable(f, solver)
    if (.not. failed(f)) call check(f, c_submit(handle_of(solver), batch, job%handle))
    if (.not. failed(f)) job%problems = problems
    call batcheig_batch_destroy(batch)
  end subroutine

  !> Waits until the outputs are written, ends as batcheig_solve does, and empties the job. If this call is refused,
  !> the job goes on.
  subroutine batcheig_job_wait(job, info, found, device, matrix, cause, report, stat, errmsg)
    type(batcheig_job), intent(inout) :: job
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    character(*), intent(out), optional :: cause
    type(batcheig_report), intent(out), optional :: report
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: outcomes

    call require(f, .not. is_empty(job), 'job', 'has not been submitted, or has been waited for')
    call require_outcomes(f, job%problems, info, found, device, matrix)
    call check(f, batcheig_batch_create(BATCHEIG_FLOAT64, outcomes))
    if (.not. failed(f)) call check(f, c_job_wait(job%handle, outcomes))
    call give_outcomes(f, outcomes, info, found, device, matrix, cause)
    if (present(report)) call read_report(f, outcomes, job%problems, report)
    call batcheig_batch_destroy(outcomes)
    if (has_run(f)) call batcheig_job_destroy(job)
    call conclude(f, stat, errmsg, seen=(present(info) .or. present(report)) .and. has_run(f))
  end subroutine

  !> Whether the job has ended, at once or after at most `seconds`. An empty job has.
  logical function batcheig_job_ended(job, seconds)
    type(batcheig_job), intent(in) :: job
    real(c_double), intent(in), optional :: seconds
    type(failure) :: f
    real(c_double) :: timeout
    integer(c_int32_t) :: ended

    timeout = 0
    if (present(seconds)) timeout = seconds
    ended = 1
    if (.not. is_empty(job)) call check(f, batcheig_job_wait_for(job%handle, timeout, ended))
    call conclude(f)
    batcheig_job_ended = ended /= 0
  end function

  !> How many of the job's problems have ended, with any status.
  integer function batcheig_job_progress(job)
    type(batcheig_job), intent(in) :: job
    type(failure) :: f
    integer(c_int64_t) :: problems

    problems = 0
    if (.not. is_empty(job)) call check(f, batcheig_job_get_progress(job%handle, problems))
    call conclude(f)
    batcheig_job_progress = int(problems)
  end function

  !> Ends the problems that have not started with BATCHEIG_STATUS_CANCELLED. It does not wait for the others.
  impure elemental subroutine batcheig_job_cancel(job)
    type(batcheig_job), intent(in) :: job
    type(failure) :: f

    if (.not. is_empty(job)) call check(f, c_job_cancel(job%handle))
    call conclude(f)
  end subroutine

  !> Gives up a job: cancels it, waits until its arrays may be freed, and empties it.
  impure elemental subroutine batcheig_job_destroy(job)
    type(batcheig_job), intent(inout) :: job
    call c_job_destroy(job%handle)
    job = batcheig_job()
  end subroutine

  logical function is_empty(job)
    type(batcheig_job), intent(in) :: job
    is_empty = .not. c_associated(job%handle)
  end function
end module
