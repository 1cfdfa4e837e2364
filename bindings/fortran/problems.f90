! One problem: checked against the shapes of its arrays, which the C interface cannot see, and then described to it.
module batcheig_problems
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_views
  implicit none
  private
  public :: batcheig_problem, choice, chosen, left_out, checked_problem
  public :: describe, require_stack, describe_stack, describe_bs, scalar_of, triangle_of

  integer(c_int64_t), parameter :: left_out = -huge(0_c_int64_t), one = 1

  ! The optional arguments of a problem.
  type :: choice
    integer(c_int64_t) :: n = left_out, m = left_out, il = left_out, iu = left_out
    integer :: bounds = 0  ! How many of vl and vu were given.
    real(c_double) :: vl = 0, vu = 0
    character :: uplo = 'L'
  end type

  ! Compiled programs allocate the next type, so its layout must not change.

  !> One problem of a list: the addresses of its arrays, and the pairs that it asks for. The default one is skipped.
  type :: batcheig_problem
    private
    integer(c_int32_t) :: scalar = BATCHEIG_FLOAT64
    type(view) :: a, b, w, z
    type(choice) :: asked
    integer(c_int64_t) :: n = 0, first = 0, pairs = 0
    integer :: refusal = BATCHEIG_SUCCESS
    character(256) :: reason = ''
  end type

contains

  type(choice) function chosen(n, m, il, iu, uplo)
    integer, intent(in), optional :: n, m, il, iu
    character, intent(in), optional :: uplo

    chosen = choice()
    if (present(n)) chosen%n = n
    if (present(m)) chosen%m = m
    if (present(il)) chosen%il = il
    if (present(iu)) chosen%iu = iu
    if (present(uplo)) chosen%uplo = uplo
  end function

  ! What is wrong with the problem is kept in it, and refuses the solve.
  type(batcheig_problem) function checked_problem(scalar, a, b, w, z, asked) result(p)
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: a, b, w, z
    type(choice), intent(in) :: asked
    type(failure) :: f

    p = batcheig_problem(scalar, a, b, w, z, asked)
    call require(f, given(a), 'a', 'is not associated')
    call require(f, scan(asked%uplo, 'LlUu') == 1, 'uplo', "must be 'L' or 'U'")
    call settle_order(f, p)
    if (p%n > 0) call settle_pairs(f, p)
    if (p%pairs > 0) call check_arrays(f, p)
    p%refusal = f%code
    if (failed(f)) p%reason = f%message(:len(p%reason))
  end function

  subroutine settle_order(f, p)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(inout) :: p

    if (p%asked%n /= left_out) then
      p%n = p%asked%n
      call require(f, p%n >= 0, 'n', 'is #, but must not be negative', [p%n])
      return
    end if
    p%n = p%a%extent(1)
    call require(f, p%a%extent(2) == p%n, 'a', 'is # x #: give its order as n', p%a%extent(1:2))
    if (given(p%b)) call require(f, all(p%b%extent(1:2) == p%n), 'b', &
      'is # x #, but a is # x #: give the order as n', [p%b%extent(1:2), p%n, p%n])
  end subroutine

  subroutine settle_pairs(f, p)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(inout) :: p
    integer(c_int64_t) :: il, iu

    associate (asked => p%asked, n => p%n)
      call require(f, count([asked%m /= left_out, any([asked%il, asked%iu] /= left_out), asked%bounds > 0]) <= 1, &
        '', 'pairs are selected by m, or by il and iu, or by vl and vu, but not by two of these')
      if (asked%bounds > 0) then
        call require(f, asked%bounds == 2, 'vl and vu', 'must be given together')
        call require(f, asked%vl < asked%vu, 'vl', 'must be less than vu')
        p%pairs = min(n, p%w%extent(1))
        if (given(p%z)) p%pairs = min(p%pairs, p%z%extent(2))
        p%pairs = max(p%pairs, one)
      else if (asked%m /= left_out) then
        call require(f, 0 <= asked%m .and. asked%m <= n, 'm', 'is #, but must be from 0 to n = #', [asked%m, n])
        p%pairs = asked%m
      else
        il = merge(asked%il, one, asked%il /= left_out)
        iu = merge(asked%iu, n, asked%iu /= left_out)
        call require(f, 1 <= il .and. il - 1 <= iu .and. iu <= n, 'il:iu', 'is #:#, which is no range within 1:#', &
          [il, iu, n])
        p%first = il - 1
        p%pairs = iu - p%first
      end if
    end associate
  end subroutine

  subroutine check_arrays(f, p)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: p

    associate (n => p%n, m => p%pairs)
      call require_room(f, 'a', p%a, n, n)
      if (given(p%b)) call require_room(f, 'b', p%b, n, n)
      call require_columns(f, 'w', p%w)
      call require(f, p%w%extent(1) >= m, 'w', 'has room for # eigenvalues, but # are asked for', [p%w%extent(1), m])
      if (given(p%z)) call require_room(f, 'z', p%z, n, m)

      call require_apart(f, 'z', corner(p%z, n, m), 'a', corner(p%a, n, n))
      call require_apart(f, 'z', corner(p%z, n, m), 'b', corner(p%b, n, n))
      call require_apart(f, 'w', corner(p%w, m, one), 'a', corner(p%a, n, n))
      call require_apart(f, 'w', corner(p%w, m, one), 'b', corner(p%b, n, n))
      call require_apart(f, 'w', corner(p%w, m, one), 'z', corner(p%z, n, m))
    end associate
  end subroutine

  ! Makes a batch of the C interface. It is the caller's to destroy, also after a failure.
  subroutine describe(f, problems, batch)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: problems(:)
    type(c_ptr), intent(out) :: batch
    type(batcheig_problem) :: model
    integer(c_int64_t) :: k

    model = first_assigned(problems)
    call check(f, batcheig_batch_create(model%scalar, batch))
    call check(f, batcheig_batch_set_eigenvalues_only(batch, merge(1, 0, given(model%a) .and. .not. given(model%z))))
    call check(f, batcheig_batch_reset(batch, size(problems, kind=c_int64_t)))
    do k = 0, size(problems) - 1
      associate (p => problems(k + 1))
        call pass_on_refusal(f, p, k)
        if (p%pairs == 0) cycle
        call require(f, p%scalar == model%scalar, 'problem #:', 'its type or kind differs from that of the first', [k])
        call require(f, given(p%z) .eqv. given(model%z), 'problem #:', 'z must be in all problems or in none', [k])
        if (failed(f)) return
        call describe_one(f, p, batch, k)
      end associate
    end do
  end subroutine

  type(batcheig_problem) function first_assigned(problems) result(first)
    type(batcheig_problem), intent(in) :: problems(:)
    integer(c_int64_t) :: k

    first = batcheig_problem()
    do k = 1, size(problems)
      if (given(problems(k)%a) .and. .not. given(first%a)) first = problems(k)
    end do
  end function

  integer(c_int32_t) function scalar_of(problems)
    type(batcheig_problem), intent(in) :: problems(:)
    type(batcheig_problem) :: first

    first = first_assigned(problems)
    scalar_of = first%scalar
  end function

  subroutine pass_on_refusal(f, p, k)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: p
    integer(c_int64_t), intent(in) :: k
    if (p%refusal /= BATCHEIG_SUCCESS) call fail(f, p%refusal, 'problem #:', p%reason, [k])
  end subroutine

  ! Whether the first problem of these arrays can speak for all of them.
  subroutine require_stack(f, first, a, b, w, z)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: first
    type(view), intent(in) :: a, b, w, z
    type(view) :: values

    call pass_on_refusal(f, first, 0_c_int64_t)
    if (first%pairs == 0) return
    values = corner(columns_as_planes(w), first%pairs, one)
    call require_planes(f, 'a', a)
    call require_planes(f, 'b', b)
    call require_planes(f, 'w', values)
    call require_planes(f, 'z', z)
    call require_apart(f, 'w', values, 'a', corner(a, first%n, first%n))
    call require_apart(f, 'w', values, 'b', corner(b, first%n, first%n))
    call require_apart(f, 'w', values, 'z', corner(z, first%n, first%pairs))
  end subroutine

  ! As describe, for arrays that have passed require_stack, and in a time that does not depend on their count.
  subroutine describe_stack(f, first, a, b, w, z, batch)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: first
    type(view), intent(in) :: a, b, w, z
    type(c_ptr), intent(out) :: batch

    call check(f, batcheig_batch_create(first%scalar, batch))
    call check(f, batcheig_batch_set_eigenvalues_only(batch, merge(0, 1, given(z))))
    if (failed(f)) return
    if (first%pairs == 0) then
      call set_stack(0_c_int64_t, view(), view(), view(), view())
    else
      call set_stack(first%n, a, b, columns_as_planes(w), z)
      call describe_selection(f, first, batch, BATCHEIG_EVERY_PROBLEM)
    end if

  contains

    subroutine set_stack(n, as, bs, ws, zs)
      integer(c_int64_t), intent(in) :: n
      type(view), intent(in) :: as, bs, ws, zs
      call check(f, batcheig_batch_set_stack(batch, a%extent(3), n, first%pairs, triangle_of(first%asked), &
        address_of(as), ld(as), stride(as), address_of(bs), ld(bs), stride(bs), address_of(ws), stride(ws), &
        address_of(zs), ld(zs), stride(zs)))
    end subroutine
  end subroutine

  subroutine describe_one(f, p, batch, k)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: p
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: k
    integer(c_int32_t), parameter :: layout = BATCHEIG_COLUMN_MAJOR

    call check(f, batcheig_batch_set_a(batch, k, address_of(p%a), p%n, ld(p%a), layout))
    if (given(p%b)) call check(f, batcheig_batch_set_b(batch, k, address_of(p%b), p%n, ld(p%b), layout))
    call check(f, batcheig_batch_set_triangle(batch, k, triangle_of(p%asked)))
    call describe_selection(f, p, batch, k)
    call check(f, batcheig_batch_set_values(batch, k, address_of(p%w)))
    if (given(p%z)) call check(f, batcheig_batch_set_vectors(batch, k, address_of(p%z), p%n, ld(p%z), layout))
  end subroutine

  subroutine describe_selection(f, p, batch, k)
    type(failure), intent(inout) :: f
    type(batcheig_problem), intent(in) :: p
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: k

    if (p%asked%bounds > 0) then
      call check(f, batcheig_batch_set_interval(batch, k, p%asked%vl, p%asked%vu, p%pairs))
    else
      call check(f, batcheig_batch_set_range(batch, k, p%first, p%first + p%pairs))
    end if
  end subroutine

  integer(c_int32_t) function triangle_of(asked)
    type(choice), intent(in) :: asked
    triangle_of = merge(BATCHEIG_UPPER, BATCHEIG_LOWER, scan(asked%uplo, 'Uu') == 1)
  end function

  ! Makes a batch of B's alone, for a factorisation. It is the caller's to destroy, also after a failure.
  subroutine describe_bs(f, scalar, b, n, asked, batch)
    type(failure), intent(inout) :: f
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: b
    integer, intent(in), optional :: n(:)
    type(choice), intent(in) :: asked
    type(c_ptr), intent(out) :: batch
    integer(c_int64_t) :: k, order

    call require(f, scan(asked%uplo, 'LlUu') == 1, 'uplo', "must be 'L' or 'U'")
    call require(f, present(n) .or. b%extent(1) == b%extent(2), 'b', 'is # x #: give its order as n', b%extent(1:2))
    call require_columns(f, 'b', b)
    call check(f, batcheig_batch_create(scalar, batch))
    call check(f, batcheig_batch_reset(batch, b%extent(3)))
    call check(f, batcheig_batch_set_triangle(batch, BATCHEIG_EVERY_PROBLEM, triangle_of(asked)))
    order = b%extent(1)
    do k = 0, b%extent(3) - 1
      if (failed(f)) return
      if (present(n)) order = n(k + 1)
      call require(f, 0 <= order .and. order <= minval(b%extent(1:2)), 'problem #:', 'n is #, but b is # x #', &
        [k, order, b%extent(1:2)])
      call check(f, batcheig_batch_set_b(batch, k, address_of(plane(b, k + 1)), order, ld(b), BATCHEIG_COLUMN_MAJOR))
    end do
  end subroutine
end module
