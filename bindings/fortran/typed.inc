! The entry points for arrays of SCALAR(wp). They only turn arrays into views, and never touch an element.
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t, c_loc, c_ptr
  use batcheig_batches, only: describe_arrays, set_request
  use batcheig_factors, only: batcheig_factor, copy_factor, factorise_stack
  use batcheig_failures, only: failure, conclude
  use batcheig_for_integer, only: view_of
  use batcheig_jobs, only: batcheig_job, submit_batch
  use batcheig_problems, only: choice, chosen, checked_problem, problem => batcheig_problem
  use batcheig_ranks, only: batcheig_mpi_options
  use batcheig_reports, only: batcheig_report
  use batcheig_solvers, only: batcheig_solver
  use batcheig_solves, only: estimate_batch, solve_single, solve_stacks
  use batcheig_stream_ordered, only: stack_arrays, enqueue_stack, measure_workspace
  use batcheig_views, only: view, measured_view, view_at
  implicit none
  private
  public :: wp, scalar_code, view_of, batcheig_solve, solve, problem_of, batcheig_hegvdx, hegvdx_at_addresses
  public :: batcheig_submit, batcheig_estimate, batcheig_factorise, batcheig_factor_copy, batcheig_enqueue
  public :: batcheig_get_workspace_size

  SCALAR(wp), parameter :: zero = 0
  integer, parameter :: bits = storage_size(zero), real_bits = storage_size(0.0_wp)

  interface view_of
    module procedure view_1, view_2, view_3
  end interface

  !> Solves the problems a(:, :, k) and b(:, :, k), and returns once w(:, k) and z(:, :, k) are written.
  interface batcheig_solve
    module procedure solve_arrays
  end interface

  !> As batcheig_solve, but returns once the problems are checked and queued. The arrays must be targets or pointers,
  !> and stay in place until the job has ended.
  interface batcheig_submit
    module procedure submit
  end interface

  !> The seconds that batcheig_solve is expected to take, on an idle solver.
  interface batcheig_estimate
    module procedure estimate
  end interface

  !> Factors each b(:, :, k) for later solves. Factors that the array already holds are destroyed.
  interface batcheig_factorise
    module procedure factorise
  end interface

  !> Writes the L of B = L L^H to the lower triangle of x, or with uplo='U' the U of B = U^H U to the upper one.
  interface batcheig_factor_copy
    module procedure factor_copy
  end interface

  !> Puts the solve of device arrays into a CUDA stream, and returns without waiting. info, n and m are on the device.
  interface batcheig_enqueue
    module procedure enqueue
  end interface

  !> The elements of workspace, of the type of a, with which batcheig_enqueue runs at full speed.
  interface batcheig_get_workspace_size
    module procedure get_workspace_size
  end interface

  !> Solves one problem from its upper triangles, and copies the results to the host, as NVIDIA's zhegvdx_gpu does.
  interface batcheig_hegvdx
    module procedure hegvdx
  end interface

contains

  subroutine solve_arrays(a, b, w, z, info, n, m, il, iu, vl, vu, uplo, itype, cutoff, found, device, solver, stream, &
      comm, stat, errmsg, factors, matrix, cause, verify, report, mpi_options, all_w)
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :)
    real(wp), intent(inout), target :: w(:, :)
    SCALAR(wp), intent(inout), target, optional :: z(:, :, :)
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    integer, intent(in), optional :: n(:), m(:), il, iu, itype, comm
    real(wp), intent(in), optional :: vl, vu
    character, intent(in), optional :: uplo
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause
    logical, intent(in), optional :: verify
    type(batcheig_report), intent(out), optional :: report
    type(batcheig_mpi_options), intent(in), optional :: mpi_options
    real(wp), intent(inout), contiguous, target, optional :: all_w(:, :)
    type(view) :: b_view, z_view
    type(view), allocatable :: all_view

    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    if (present(all_w)) all_view = view_of(all_w)
    call solve_stacks(scalar_code, view_of(a), b_view, view_of(w), z_view, n, m, &
      within(vl, vu, chosen(il=il, iu=iu, uplo=uplo)), info, itype, cutoff, found, device, solver, stream, comm, &
      stat, errmsg, factors, matrix, cause, verify, report, mpi_options, all_view)
  end subroutine

  ! What programs that were compiled against release 0.1.0 call. Its name and its arguments must not change.
  subroutine solve(a, b, w, z, info, n, m, il, iu, vl, vu, uplo, itype, cutoff, found, device, solver, stream, comm, &
      stat, errmsg)
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :)
    real(wp), intent(inout), target :: w(:, :)
    SCALAR(wp), intent(inout), target, optional :: z(:, :, :)
    integer, intent(out), optional :: info(:), found(:), device(:), stat
    integer, intent(in), optional :: n(:), m(:), il, iu, itype, comm
    real(wp), intent(in), optional :: vl, vu
    character, intent(in), optional :: uplo
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg

    call solve_arrays(a, b, w, z, info, n, m, il, iu, vl, vu, uplo, itype, cutoff, found, device, solver, stream, &
      comm, stat, errmsg)
  end subroutine

  ! The job outlives this call. Pointer dummies make the compiler refuse an argument that might be a temporary, though
  ! gfortran 12 refuses a vector subscript only if they are asynchronous too.
  subroutine submit(job, a, b, w, z, n, m, il, iu, vl, vu, uplo, itype, cutoff, verify, factors, solver, stream, stat, &
      errmsg)
    type(batcheig_job), intent(inout) :: job
    SCALAR(wp), intent(in), pointer, asynchronous :: a(:, :, :)
    SCALAR(wp), intent(in), pointer, asynchronous, optional :: b(:, :, :), z(:, :, :)
    real(wp), intent(in), pointer, asynchronous :: w(:, :)
    integer, intent(in), optional :: n(:), m(:), il, iu, itype
    real(wp), intent(in), optional :: vl, vu
    character, intent(in), optional :: uplo
    real(c_double), intent(in), optional :: cutoff
    logical, intent(in), optional :: verify
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(view) :: a_view, b_view, z_view
    type(failure) :: f
    type(c_ptr) :: batch

    a_view = view_of(a)
    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    call describe_arrays(f, scalar_code, a_view, b_view, view_of(w), z_view, n, m, &
      within(vl, vu, chosen(il=il, iu=iu, uplo=uplo)), batch)
    call set_request(f, batch, a_view%extent(3), itype, factors, stream, cutoff, verify)
    call submit_batch(f, batch, a_view%extent(3), solver, job)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine estimate(seconds, a, b, w, z, n, m, il, iu, vl, vu, uplo, itype, cutoff, verify, factors, solver, &
      workspace_bytes, stat, errmsg)
    real(c_double), intent(out) :: seconds
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :), z(:, :, :)
    real(wp), intent(in), target :: w(:, :)
    integer, intent(in), optional :: n(:), m(:), il, iu, itype
    real(wp), intent(in), optional :: vl, vu
    character, intent(in), optional :: uplo
    real(c_double), intent(in), optional :: cutoff
    logical, intent(in), optional :: verify
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    integer(c_int64_t), intent(out), optional :: workspace_bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(view) :: b_view, z_view
    type(failure) :: f
    type(c_ptr) :: batch

    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    call describe_arrays(f, scalar_code, view_of(a), b_view, view_of(w), z_view, n, m, &
      within(vl, vu, chosen(il=il, iu=iu, uplo=uplo)), batch)
    call set_request(f, batch, size(a, 3, c_int64_t), itype, factors, cutoff=cutoff, verify=verify)
    call estimate_batch(f, batch, solver, seconds, workspace_bytes)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine factorise(b, factors, info, n, uplo, solver, stream, stat, errmsg, report)
    SCALAR(wp), intent(in), target :: b(:, :, :)
    type(batcheig_factor), intent(inout) :: factors(:)
    integer, intent(out), optional :: info(:), stat
    integer, intent(in), optional :: n(:)
    character, intent(in), optional :: uplo
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_report), intent(out), optional :: report

    call factorise_stack(scalar_code, view_of(b), factors, info, n, uplo, solver, stream, stat, errmsg, report)
  end subroutine

  subroutine factor_copy(factor, x, uplo, stat, errmsg)
    type(batcheig_factor), intent(in) :: factor
    SCALAR(wp), intent(inout), target :: x(:, :)
    character, intent(in), optional :: uplo
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call copy_factor(factor, scalar_code, view_of(x), uplo, stat, errmsg)
  end subroutine

  subroutine enqueue(a, b, w, z, info, n, m, il, iu, uplo, itype, factors, workspace, solver, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :)
    real(wp), intent(inout), target :: w(:, :)
    SCALAR(wp), intent(inout), target, optional :: z(:, :, :), workspace(:)
    integer, intent(inout), target :: info(:)
    integer, intent(in), target, optional :: n(:), m(:)
    integer, intent(in), optional :: il, iu, itype
    character, intent(in), optional :: uplo
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(view) :: lent

    if (present(workspace)) lent = view_of(workspace)
    call enqueue_stack(arrays_of(a, b, w, z, n, m), view_of(info), lent, il, iu, uplo, itype, factors, solver, stream, &
      stat, errmsg)
  end subroutine

  subroutine get_workspace_size(elements, a, b, w, z, n, m, il, iu, itype, factors, solver, stat, errmsg)
    integer(c_int64_t), intent(out) :: elements
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :), z(:, :, :)
    real(wp), intent(in), target :: w(:, :)
    integer, intent(in), target, optional :: n(:), m(:)
    integer, intent(in), optional :: il, iu, itype
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call measure_workspace(elements, arrays_of(a, b, w, z, n, m), il, iu, itype, factors, solver, stat, errmsg)
  end subroutine

  type(stack_arrays) function arrays_of(a, b, w, z, n, m) result(x)
    SCALAR(wp), intent(in), target :: a(:, :, :)
    SCALAR(wp), intent(in), target, optional :: b(:, :, :), z(:, :, :)
    real(wp), intent(in), target :: w(:, :)
    integer, intent(in), target, optional :: n(:), m(:)

    x = stack_arrays(scalar_code, view_of(a), view(), view_of(w), view(), view(), view())
    if (present(b)) x%b = view_of(b)
    if (present(z)) x%z = view_of(z)
    if (present(n)) x%n = view_of(n)
    if (present(m)) x%m = view_of(m)
  end function

  ! The problem outlives this call. Its dummies are like those of submit, and for the same reason.
  type(problem) function problem_of(a, b, w, z, n, m, il, iu, vl, vu, uplo)
    SCALAR(wp), intent(in), pointer, asynchronous :: a(:, :)
    SCALAR(wp), intent(in), pointer, asynchronous, optional :: b(:, :), z(:, :)
    real(wp), intent(in), pointer, asynchronous :: w(:)
    integer, intent(in), optional :: n, m, il, iu
    real(wp), intent(in), optional :: vl, vu
    character, intent(in), optional :: uplo
    type(view) :: b_view, z_view

    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    problem_of = checked_problem(scalar_code, view_of(a), b_view, view_of(w), z_view, &
      within(vl, vu, chosen(n, m, il, iu, uplo)))
  end function

  subroutine hegvdx(n, a, b, z, il, iu, w, z_h, w_h, info, stream, errmsg)
    integer, intent(in) :: n, il, iu
    SCALAR(wp), intent(in), target :: a(:, :), b(:, :)
    SCALAR(wp), intent(inout), target :: z(:, :)
    real(wp), intent(inout), target :: w(:)
    SCALAR(wp), intent(inout), target, optional :: z_h(:, :)
    real(wp), intent(inout), target, optional :: w_h(:)
    integer, intent(out) :: info
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(view) :: z_copy, w_copy

    if (present(z_h)) z_copy = view_of(z_h)
    if (present(w_h)) w_copy = view_of(w_h)
    call solve_single(scalar_code, n, view_of(a), view_of(b), view_of(z), il, iu, view_of(w), z_copy, w_copy, info, &
      stream, errmsg)
  end subroutine

  !> The arguments of NVIDIA's zhegvdx_gpu, in its order, without the workspace.
  subroutine hegvdx_at_addresses(n, a, lda, b, ldb, z, ldz, il, iu, w, z_h, ldz_h, w_h, info, skip_host_copy, stream, &
      errmsg)
    integer, intent(in) :: n, lda, ldb, ldz, il, iu
    type(c_ptr), intent(in) :: a, b, z, w
    SCALAR(wp), intent(inout), target, optional :: z_h(*)
    integer, intent(in), optional :: ldz_h
    real(wp), intent(inout), target, optional :: w_h(*)
    integer, intent(out) :: info
    logical, intent(in), optional :: skip_host_copy
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(view) :: z_copy, w_copy
    integer :: host_rows

    host_rows = ldz
    if (present(ldz_h)) host_rows = ldz_h
    if (present(z_h)) z_copy = view_at(c_loc(z_h), bits, host_rows, n)
    if (present(w_h)) w_copy = view_at(c_loc(w_h), real_bits, n, 1)
    if (present(skip_host_copy)) then
      if (skip_host_copy) z_copy = view()
    end if
    call solve_single(scalar_code, n, view_at(a, bits, lda, n), view_at(b, bits, ldb, n), view_at(z, bits, ldz, n), &
      il, iu, view_at(w, real_bits, n, 1), z_copy, w_copy, info, stream, errmsg)
  end subroutine

  type(choice) function within(vl, vu, asked)
    real(wp), intent(in), optional :: vl, vu
    type(choice), intent(in) :: asked

    within = asked
    within%bounds = count([present(vl), present(vu)])
    if (present(vl)) within%vl = vl
    if (present(vu)) within%vu = vu
  end function

#include "view_of.inc"
