! The entry points for arrays of SCALAR(wp). They only turn arrays into views, and never touch an element.
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t, c_loc, c_ptr
  use batcheig_problems, only: choice, chosen, checked_problem, problem => batcheig_problem
  use batcheig_solvers, only: batcheig_solver
  use batcheig_solves, only: solve_single, solve_stacks
  use batcheig_views, only: view, measured_view, view_at
  implicit none
  private
  public :: wp, scalar_code, view_of, batcheig_solve, problem_of, batcheig_hegvdx, hegvdx_at_addresses

  SCALAR(wp), parameter :: zero = 0
  integer, parameter :: bits = storage_size(zero), real_bits = storage_size(0.0_wp)

  interface view_of
    module procedure view_1, view_2, view_3
  end interface

  interface batcheig_solve
    module procedure solve
  end interface

  interface batcheig_hegvdx
    module procedure hegvdx
  end interface

contains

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
    type(view) :: b_view, z_view

    if (present(b)) b_view = view_of(b)
    if (present(z)) z_view = view_of(z)
    call solve_stacks(scalar_code, view_of(a), b_view, view_of(w), z_view, n, m, &
      within(vl, vu, chosen(il=il, iu=iu, uplo=uplo)), info, itype, cutoff, found, device, solver, stream, comm, &
      stat, errmsg)
  end subroutine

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

  ! Standard Fortran tells an array's strides only through the addresses of its elements.

  type(view) function view_1(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:)
    integer(c_int64_t) :: i(1), j(1)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1))), [c_loc(x(j(1)))])
    end if
  end function

  type(view) function view_2(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:, :)
    integer(c_int64_t) :: i(2), j(2)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1), i(2))), [c_loc(x(j(1), i(2))), c_loc(x(i(1), j(2)))])
    end if
  end function

  type(view) function view_3(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:, :, :)
    integer(c_int64_t) :: i(3), j(3)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1), i(2), i(3))), &
        [c_loc(x(j(1), i(2), i(3))), c_loc(x(i(1), j(2), i(3))), c_loc(x(i(1), i(2), j(3)))])
    end if
  end function
