! The entry points for arrays of SCALAR(wp). They only turn arrays into views, and never touch an element.
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t, c_loc, c_ptr
  use batcheig_factors, only: batcheig_factor, factorise_stack
  use batcheig_for_integer, only: view_of
  use batcheig_problems, only: choice, chosen, checked_problem, problem => batcheig_problem
  use batcheig_solvers, only: batcheig_solver
  use batcheig_solves, only: solve_single, solve_stacks
  use batcheig_stream_ordered, only: stack_arrays, enqueue_stack, measure_workspace
  use batcheig_views, only: view, measured_view, view_at
  implicit none
  private
  public :: wp, scalar_code, view_of, batcheig_solve, solve, problem_of, batcheig_hegvdx, hegvdx_at_addresses
  public :: batcheig_factorise, batcheig_enqueue, batcheig_get_workspace_size

  SCALAR(wp), parameter :: zero = 0
  integer, parameter :: bits = storage_size(zero), real_bits = storage_size(0.0_wp)

  interface view_of
    module procedure view_1, view_2, view_3
  end interface

  interface batcheig_solve
    module procedure solve_arrays
  end interface

  interface batcheig_factorise
    module procedure factorise
  end interface

  interface batcheig_enqueue
    module procedure enqueue
  end interface

  interface batcheig_get_workspace_size
    module procedure get_workspace_size
  end interface

  interface batcheig_hegvdx
    module procedure hegvdx
  end interface

contains

  subroutine solve_arrays(a, b, w, z, info, n, m, il, iu, vl, vu, uplo, itype, cutoff, found, device, solver, stream, &
      comm, stat, errmsg, factors, matrix, cause)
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
    type(view) :: b_view, z_view

    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    call solve_stacks(scalar_code, view_of(a), b_view, view_of(w), z_view, n, m, &
      within(vl, vu, chosen(il=il, iu=iu, uplo=uplo)), info, itype, cutoff, found, device, solver, stream, comm, &
      stat, errmsg, factors, matrix, cause)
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

  subroutine factorise(b, factors, info, n, uplo, solver, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: b(:, :, :)
    type(batcheig_factor), intent(inout) :: factors(:)
    integer, intent(out), optional :: info(:), stat
    integer, intent(in), optional :: n(:)
    character, intent(in), optional :: uplo
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg

    call factorise_stack(scalar_code, view_of(b), factors, info, n, uplo, solver, stream, stat, errmsg)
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

  ! The problem outlives this call. Pointer dummies make the compiler refuse an argument whose address might not.
  type(problem) function problem_of(a, b, w, z, n, m, il, iu, vl, vu, uplo)
    SCALAR(wp), intent(in), pointer :: a(:, :)
    SCALAR(wp), intent(in), pointer, optional :: b(:, :), z(:, :)
    real(wp), intent(in), pointer :: w(:)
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

  ! The arguments of NVIDIA's zhegvdx_gpu, in its order, without the workspace.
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
