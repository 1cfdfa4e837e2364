! Turns arrays of rank 3, and the arguments that apply to all problems, into a batch of the C interface.
module batcheig_batches
  use batcheig_c_interface
  use batcheig_factors, only: batcheig_factor, set_factors
  use batcheig_failures
  use batcheig_outcomes, only: require_entries
  use batcheig_problems
  use batcheig_views
  implicit none
  private
  public :: describe_arrays, check_stacks, set_request

  integer(c_int64_t), parameter :: one = 1

contains

  ! As one stack if the problems differ in nothing but their addresses, and otherwise as a list. The batch is the
  ! caller's to destroy, also after a failure.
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

    count = a%extent(3)
    call check_stacks(f, a, b, w, z)
    call require_entries(f, 'n', n, count)
    call require_entries(f, 'm', m, count)
    if (failed(f) .or. count == 0) then
      call check(f, batcheig_batch_create(scalar, batch))
      return
    end if
    if (all_equal(n) .and. all_equal(m)) then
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

  subroutine check_stacks(f, a, b, w, z)
    type(failure), intent(inout) :: f
    type(view), intent(in) :: a, b, w, z

    call require(f, given(a), 'a', 'is not associated')
    call require(f, given(w), 'w', 'is not associated')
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

  subroutine set_request(f, batch, problems, itype, factors, stream, cutoff, verify)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: problems
    integer, intent(in), optional :: itype
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(c_ptr), intent(in), optional :: stream
    real(c_double), intent(in), optional :: cutoff
    logical, intent(in), optional :: verify

    if (present(itype)) then
      call require(f, 1 <= itype .and. itype <= 3, 'itype', 'is #, but must be 1, 2 or 3', [int(itype, c_int64_t)])
      call check(f, batcheig_batch_set_type(batch, itype))
    end if
    if (present(factors)) call set_factors(f, batch, factors, problems)
    if (present(stream)) call check(f, batcheig_batch_set_stream(batch, stream))
    if (present(cutoff)) call check(f, batcheig_batch_set_cutoff(batch, cutoff))
    if (present(verify)) call check(f, batcheig_batch_set_verify(batch, merge(1, 0, verify)))
  end subroutine
end module
