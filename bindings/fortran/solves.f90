! The blocking calls, whatever the type: a solve, one problem with host copies, and the estimate of a solve.
module batcheig_solves
  use batcheig_batches, only: describe_arrays, set_request
  use batcheig_c_interface
  use batcheig_device, only: copy
  use batcheig_factors, only: batcheig_factor
  use batcheig_failures
  use batcheig_outcomes
  use batcheig_problems
  use batcheig_ranks, only: batcheig_mpi_options, solve_among_ranks, read_traffic, gather_values
  use batcheig_reports, only: batcheig_report, read_report
  use batcheig_solvers, only: batcheig_solver, handle_of, require_usable
  use batcheig_views
  implicit none
  private
  public :: batcheig_solve, batcheig_estimate, solve_list, solve_stacks, solve_single, estimate_batch

  integer(c_int64_t), parameter :: one = 1

  !> Solves a list of problems, and returns once their outputs are written.
  interface batcheig_solve
    module procedure solve_problems
  end interface

  !> The seconds that batcheig_solve is expected to take for a list, on an idle solver.
  interface batcheig_estimate
    module procedure estimate_problems
  end interface

contains

  subroutine solve_problems(problems, info, itype, cutoff, found, device, solver, stream, comm, stat, errmsg, factors, &
      matrix, cause, verify, report, mpi_options)
    type(batcheig_problem), intent(in) :: problems(:)
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    integer, intent(in), optional :: itype, comm
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause
    logical, intent(in), optional :: verify
    type(batcheig_report), intent(out), optional :: report
    type(batcheig_mpi_options), intent(in), optional :: mpi_options
    type(failure) :: f
    type(c_ptr) :: batch

    call describe(f, problems, batch)
    call set_request(f, batch, size(problems, kind=c_int64_t), itype, factors, stream, cutoff, verify)
    call solve_batch(f, batch, size(problems, kind=c_int64_t), info, found, device, matrix, cause, report, solver, &
      comm, mpi_options)
    call conclude(f, stat, errmsg, seen=(present(info) .or. present(report)) .and. has_run(f))
  end subroutine

  ! What programs that were compiled against release 0.1.0 call. Its name and its arguments must not change.
  subroutine solve_list(problems, info, itype, cutoff, found, device, solver, stream, comm, stat, errmsg)
    type(batcheig_problem), intent(in) :: problems(:)
    integer, intent(out), optional :: info(:), found(:), device(:), stat
    integer, intent(in), optional :: itype, comm
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg

    call solve_problems(problems, info, itype, cutoff, found, device, solver, stream, comm, stat, errmsg)
  end subroutine

  subroutine solve_stacks(scalar, a, b, w, z, n, m, common, info, itype, cutoff, found, device, solver, stream, comm, &
      stat, errmsg, factors, matrix, cause, verify, report, mpi_options, all_w)
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: a, b, w, z
    integer, intent(in), optional :: n(:), m(:), itype, comm
    type(choice), intent(in) :: common
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause
    logical, intent(in), optional :: verify
    type(batcheig_report), intent(out), optional :: report
    type(batcheig_mpi_options), intent(in), optional :: mpi_options
    type(view), intent(in), optional :: all_w
    type(failure) :: f
    type(c_ptr) :: batch

    call describe_arrays(f, scalar, a, b, w, z, n, m, common, batch)
    call set_request(f, batch, a%extent(3), itype, factors, stream, cutoff, verify)
    call solve_batch(f, batch, a%extent(3), info, found, device, matrix, cause, report, solver, comm, mpi_options, &
      all_w)
    call conclude(f, stat, errmsg, seen=(present(info) .or. present(report)) .and. has_run(f))
  end subroutine

  ! The upper triangles, and every failure in info, as in NVIDIA's routines.
  subroutine solve_single(scalar, n, a, b, z, il, iu, w, z_h, w_h, info, stream, errmsg)
    integer(c_int32_t), intent(in) :: scalar
    integer, intent(in) :: n, il, iu
    type(view), intent(in) :: a, b, z, w, z_h, w_h
    integer, intent(out) :: info
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f, copying
    integer(c_int64_t) :: rows, pairs
    integer :: status(1)
    type(c_ptr) :: batch

    rows = n
    pairs = 0
    if (1 <= il .and. il <= iu .and. iu <= n) pairs = iu - il + 1
    if (pairs > 0 .and. given(z_h)) call require_room(f, 'z_h', z_h, rows, pairs)
    if (pairs > 0 .and. given(w_h)) call require_room(f, 'w_h', w_h, pairs, one)
    call describe(f, [checked_problem(scalar, a, b, w, z, chosen(n=n, il=il, iu=iu, uplo='U'))], batch)
    call set_request(f, batch, one, stream=stream)
    call solve_batch(f, batch, one, status)
    info = status(1)

    if (pairs > 0 .and. has_run(f)) then
      call copy_to_host(copying, corner(z_h, rows, pairs), corner(z, rows, pairs))
      call copy_to_host(copying, corner(w_h, pairs, one), corner(w, pairs, one))
      if (failed(copying) .and. .not. failed(f)) then
        call fail(f, copying%code, 'the host copy failed:', copying%message)
        info = merge(refused, BATCHEIG_STATUS_DEVICE_FAILURE, f%code == BATCHEIG_ERROR_INVALID_ARGUMENT)
      end if
    end if
    call conclude(f, errmsg=errmsg, seen=.true.)
  end subroutine

  ! Without a GPU, OpenACC and OpenMP give an array's own address as that of its device copy.
  subroutine copy_to_host(f, to, from)
    type(failure), intent(inout) :: f
    type(view), intent(in) :: to, from
    if (given(to) .and. .not. same_place(to, from)) call copy(f, to, from)
  end subroutine

  ! Solves the batch, unless the call has failed already, and destroys it.
  subroutine solve_batch(f, batch, problems, info, found, device, matrix, cause, report, solver, comm, mpi_options, &
      all_w)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: problems
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:)
    character(*), intent(out), optional :: cause
    type(batcheig_report), intent(out), optional :: report
    type(batcheig_solver), intent(in), optional :: solver
    integer, intent(in), optional :: comm
    type(batcheig_mpi_options), intent(in), optional :: mpi_options
    type(view), intent(in), optional :: all_w

    call require_usable(f, solver)
    call require_outcomes(f, problems, info, found, device, matrix)
    if (present(comm)) then
      call solve_among_ranks(f, handle_of(solver), comm, batch, mpi_options)
    else
      call require(f, .not. present(mpi_options), 'mpi_options', 'is given without comm')
      call require(f, .not. present(all_w), 'all_w', 'is given without comm')
      if (.not. failed(f)) call check(f, c_solve(handle_of(solver), batch))
    end if

    call give_outcomes(f, batch, info, found, device, matrix, cause)
    if (present(report)) call read_report(f, batch, problems, report)
    if (present(report) .and. present(comm)) call read_traffic(f, batch, report)
    if (present(all_w) .and. has_run(f)) call gather_values(f, comm, batch, all_w)
    call batcheig_batch_destroy(batch)
  end subroutine

  subroutine estimate_problems(seconds, problems, itype, cutoff, verify, factors, solver, workspace_bytes, stat, errmsg)
    real(c_double), intent(out) :: seconds
    type(batcheig_problem), intent(in) :: problems(:)
    integer, intent(in), optional :: itype
    real(c_double), intent(in), optional :: cutoff
    logical, intent(in), optional :: verify
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    integer(c_int64_t), intent(out), optional :: workspace_bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: batch

    call describe(f, problems, batch)
    call set_request(f, batch, size(problems, kind=c_int64_t), itype, factors, cutoff=cutoff, verify=verify)
    call estimate_batch(f, batch, solver, seconds, workspace_bytes)
    call conclude(f, stat, errmsg)
  end subroutine

  ! Estimates the batch, unless the call has failed already, and destroys it.
  subroutine estimate_batch(f, batch, solver, seconds, workspace_bytes)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    type(batcheig_solver), intent(in), optional :: solver
    real(c_double), intent(out) :: seconds
    integer(c_int64_t), intent(out), optional :: workspace_bytes
    integer(c_int64_t) :: bytes

    seconds = 0
    bytes = 0
    call require_usable(f, solver)
    if (.not. failed(f)) call check(f, c_estimate(handle_of(solver), batch, seconds, bytes))
    if (present(workspace_bytes)) workspace_bytes = bytes
    call batcheig_batch_destroy(batch)
  end subroutine
end module
