! The three ways to solve, whatever the type: a list of problems, stacked arrays, and one problem with host copies.
module batcheig_solves
  use batcheig_c_interface
  use batcheig_device, only: copy
  use batcheig_factors, only: batcheig_factor, set_factors
  use batcheig_failures
  use batcheig_outcomes
  use batcheig_problems
  use batcheig_ranks, only: solve_among_ranks
  use batcheig_solvers, only: batcheig_solver, handle_of, require_usable
  use batcheig_views
  implicit none
  private
  public :: batcheig_solve, solve_list, solve_stacks, solve_single, check_stacks, set_request

  integer(c_int64_t), parameter :: one = 1

  interface batcheig_solve
    module procedure solve_problems
  end interface

contains

  subroutine solve_problems(problems, info, itype, cutoff, found, device, solver, stream, comm, stat, errmsg, factors, &
      matrix, cause)
    type(batcheig_problem), intent(in) :: problems(:)
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    integer, intent(in), optional :: itype, comm
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause
    type(failure) :: f
    type(c_ptr) :: batch

    call describe(f, problems, batch)
    call run(f, batch, size(problems, kind=c_int64_t), info, itype, cutoff, found, device, solver, stream, comm, &
      factors, matrix, cause)
    call conclude(f, stat, errmsg, seen=present(info) .and. has_run(f))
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
      stat, errmsg, factors, matrix, cause)
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: a, b, w, z
    type(choice), intent(in) :: common
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:), stat
    integer, intent(in), optional :: n(:), m(:), itype, comm
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    character(*), intent(inout), optional :: errmsg
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause
    type(failure) :: f
    type(c_ptr) :: batch

    call check_stacks(f, a, b, w, z)
    call require_entries(f, 'n', n, a%extent(3))
    call require_entries(f, 'm', m, a%extent(3))
    call describe_arrays(f, scalar, a, b, w, z, n, m, common, batch)
    call run(f, batch, a%extent(3), info, itype, cutoff, found, device, solver, stream, comm, factors, matrix, cause)
    call conclude(f, stat, errmsg, seen=present(info) .and. has_run(f))
  end subroutine

  ! As one stack if the problems differ in nothing but their addresses, and otherwise as a list.
  subroutine describe_arrays(f, scalar, a, b, w, z, n, m, common, batch)
    type(failure), intent(inout) :: f
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: a, b, w, z
    integer, intent(in), optional :: n(:), m(:)
    type(choice), intent(in) :: common
    type(c_ptr), intent(out) :: batch
    type(batcheig_problem), allocatable :: problems(:)
    type(batcheig_problem) :: first
    type(failure) :: obstacle
    integer(c_int64_t) :: k, count

    count = merge(0_c_int64_t, a%extent(3), failed(f))
    if (count > 0 .and. all_equal(n) .and. all_equal(m)) then
      first = problem_at(one, scalar, a, b, w, z, n, m, common)
      call require_stack(obstacle, first, a, b, w, z)
      if (.not. failed(obstacle)) then
        call describe_stack(f, first, a, b, w, z, batch)
        return
      end if
    end if
    allocate (problems(count))
    do k = 1, count
      problems(k) = problem_at(k, scalar, a, b, w, z, n, m, common)
    end do
    call describe(f, problems, batch)
  end subroutine

  type(batcheig_problem) function problem_at(k, scalar, a, b, w, z, n, m, common)
    integer(c_int64_t), intent(in) :: k
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: a, b, w, z
    integer, intent(in), optional :: n(:), m(:)
    type(choice), intent(in) :: common
    type(choice) :: asked

    asked = common
    if (present(n)) asked%n = n(k)
    if (present(m)) asked%m = m(k)
    problem_at = checked_problem(scalar, plane(a, k), plane(b, k), column(w, k), plane(z, k), asked)
  end function

  pure logical function all_equal(entries)
    integer, intent(in), optional :: entries(:)
    all_equal = .true.
    if (present(entries)) all_equal = minval(entries) == maxval(entries)
  end function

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
    call run(f, batch, one, status, stream=stream)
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
  subroutine run(f, batch, problems, info, itype, cutoff, found, device, solver, stream, comm, factors, matrix, cause)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: problems
    integer, intent(out), optional :: info(:), found(:), device(:), matrix(:)
    integer, intent(in), optional :: itype, comm
    real(c_double), intent(in), optional :: cutoff
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    type(batcheig_factor), intent(in), optional :: factors(:)
    character(*), intent(out), optional :: cause

    call require_usable(f, solver)
    call require_entries(f, 'info', info, problems)
    call require_entries(f, 'found', found, problems)
    call require_entries(f, 'device', device, problems)
    call require_entries(f, 'matrix', matrix, problems)
    call set_request(f, batch, itype, factors, problems, stream)
    if (present(cutoff)) call check(f, batcheig_batch_set_cutoff(batch, cutoff))

    if (present(comm)) then
      call solve_among_ranks(f, handle_of(solver), comm, batch)
    else if (.not. failed(f)) then
      call check(f, c_solve(handle_of(solver), batch))
    end if

    if (present(info)) call read_outcomes(f, batch, batcheig_batch_get_statuses, refused, info)
    if (present(found)) call read_outcomes(f, batch, batcheig_batch_get_found, 0, found)
    if (present(device)) call read_outcomes(f, batch, batcheig_batch_get_devices, -1, device)
    if (present(matrix)) call read_outcomes(f, batch, batcheig_batch_get_matrices, BATCHEIG_MATRIX_NONE, matrix)
    if (present(cause)) call read_cause(f, batch, cause)
    call batcheig_batch_destroy(batch)
  end subroutine

  subroutine check_stacks(f, a, b, w, z)
    type(failure), intent(inout) :: f
    type(view), intent(in) :: a, b, w, z

    associate (nk => a%extent(3))
      if (given(b)) &
        call require(f, any(b%extent(3) == [nk, one]), 'b', 'has # matrices, but a has #', [b%extent(3), nk])
      call require(f, w%extent(2) == nk, 'w', 'has # columns, but a has # matrices', [w%extent(2), nk])
      if (.not. given(z)) return
      call require(f, z%extent(3) == nk, 'z', 'has # matrices, but a has #', [z%extent(3), nk])
    end associate

    ! One problem's vectors may also lie on another's matrices.
    call require_columns(f, 'a', a)
    call require_columns(f, 'z', z)
    if (given(b)) call require_columns(f, 'b', b)
    call require_apart(f, 'z', z, 'a', a)
    call require_apart(f, 'z', z, 'b', b)
  end subroutine

  subroutine set_request(f, batch, itype, factors, problems, stream)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer, intent(in), optional :: itype
    type(batcheig_factor), intent(in), optional :: factors(:)
    integer(c_int64_t), intent(in) :: problems
    type(c_ptr), intent(in), optional :: stream

    if (present(itype)) then
      call require(f, 1 <= itype .and. itype <= 3, 'itype', 'is #, but must be 1, 2 or 3', [int(itype, c_int64_t)])
      call check(f, batcheig_batch_set_type(batch, itype))
    end if
    if (present(factors)) call set_factors(f, batch, factors, problems)
    if (present(stream)) call check(f, batcheig_batch_set_stream(batch, stream))
  end subroutine
end module
