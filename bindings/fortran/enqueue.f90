! The stream-ordered call and its workspace, whatever the type. Its integer arrays may be on a device too.
module batcheig_stream_ordered
  use batcheig_batches, only: check_stacks, set_request
  use batcheig_c_interface
  use batcheig_factors, only: batcheig_factor
  use batcheig_failures
  use batcheig_problems
  use batcheig_solvers, only: batcheig_solver, handle_of, require_usable
  use batcheig_views
  implicit none
  private
  public :: stack_arrays, enqueue_stack, measure_workspace

  integer(c_int64_t), parameter :: one = 1

  type :: stack_arrays
    integer(c_int32_t) :: scalar
    type(view) :: a, b, w, z, n, m
  end type

contains

  subroutine enqueue_stack(x, info, workspace, il, iu, uplo, itype, factors, solver, stream, stat, errmsg)
    type(stack_arrays), intent(in) :: x
    type(view), intent(in) :: info, workspace
    integer, intent(in), optional :: il, iu, itype
    character, intent(in), optional :: uplo
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: batch

    call describe_call(f, x, chosen(il=il, iu=iu, uplo=uplo), itype, factors, solver, stream, batch)
    call require_integers(f, 'info', info, x%a%extent(3))
    call require_apart(f, 'info', info, 'n', x%n)
    call require_apart(f, 'info', info, 'm', x%m)
    if (given(workspace)) call check_workspace(f, workspace, x)
    if (.not. failed(f)) call check(f, c_enqueue(handle_of(solver), batch, address_of(info), address_of(workspace), &
      workspace%extent(1)*workspace%element_bytes))
    call batcheig_batch_destroy(batch)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine measure_workspace(elements, x, il, iu, itype, factors, solver, stat, errmsg)
    integer(c_int64_t), intent(out) :: elements
    type(stack_arrays), intent(in) :: x
    integer, intent(in), optional :: il, iu, itype
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: batch
    integer(c_int64_t) :: bytes

    bytes = 0
    call describe_call(f, x, chosen(il=il, iu=iu), itype, factors, solver, batch=batch)
    if (.not. failed(f)) call check(f, c_get_workspace_bytes(handle_of(solver), batch, bytes))
    elements = (bytes + x%a%element_bytes - 1)/x%a%element_bytes
    call batcheig_batch_destroy(batch)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine describe_call(f, x, asked, itype, factors, solver, stream, batch)
    type(failure), intent(inout) :: f
    type(stack_arrays), intent(in) :: x
    type(choice), intent(in) :: asked
    integer, intent(in), optional :: itype
    type(batcheig_factor), intent(in), optional :: factors(:)
    type(batcheig_solver), intent(in), optional :: solver
    type(c_ptr), intent(in), optional :: stream
    type(c_ptr), intent(out) :: batch
    type(batcheig_problem) :: largest

    call require_usable(f, solver)
    call check_stacks(f, x%a, x%b, x%w, x%z)
    call require_integers(f, 'n', x%n, x%a%extent(3))
    call require_integers(f, 'm', x%m, x%a%extent(3))
    largest = checked_problem(x%scalar, plane(x%a, one), plane(x%b, one), column(x%w, one), plane(x%z, one), &
      with_bounds(asked, x))
    call require_stack(f, largest, x%a, x%b, x%w, x%z)
    call describe_stack(f, largest, x%a, x%b, x%w, x%z, batch)
    call check(f, batcheig_batch_set_stack_sizes(batch, address_of(x%n), address_of(x%m)))
    call set_request(f, batch, x%a%extent(3), itype, factors, stream)
  end subroutine

  ! The host cannot read n and m, so the shapes of the arrays give their bounds.
  type(choice) function with_bounds(asked, x) result(bounds)
    type(choice), intent(in) :: asked
    type(stack_arrays), intent(in) :: x
    integer(c_int64_t) :: order, room

    bounds = asked
    order = minval(x%a%extent(1:2))
    if (given(x%n)) bounds%n = order
    if (given(x%m) .and. asked%iu == left_out) then
      room = x%w%extent(1)
      if (given(x%z)) room = min(room, x%z%extent(2))
      bounds%iu = min(order, max(asked%il, one) - 1 + room)
    end if
    if (x%a%extent(3) == 0) bounds%n = 0
  end function

  subroutine require_integers(f, name, v, problems)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: problems

    if (.not. given(v)) return
    call require(f, v%extent(1) == problems, name, 'has # entries, but there are # problems', [v%extent(1), problems])
    call require_columns(f, name, v)
  end subroutine

  subroutine check_workspace(f, workspace, x)
    type(failure), intent(inout) :: f
    type(view), intent(in) :: workspace
    type(stack_arrays), intent(in) :: x

    call require_columns(f, 'workspace', workspace)
    call require_apart(f, 'workspace', workspace, 'a', x%a)
    call require_apart(f, 'workspace', workspace, 'b', x%b)
    call require_apart(f, 'workspace', workspace, 'w', x%w)
    call require_apart(f, 'workspace', workspace, 'z', x%z)
  end subroutine
end module
