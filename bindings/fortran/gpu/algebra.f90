! Checks the operands of gemm, geam and dot, and hands them to device/blas.cpp.
module batcheig_gpu_algebra
  use, intrinsic :: iso_c_binding
  use batcheig_device
  use batcheig_failures
  use batcheig_views
  implicit none
  private
  public :: operands, multiply, add, inner_product

  integer(c_int32_t), parameter :: untransposed = 0
  integer(c_int64_t), parameter :: blas_limit = huge(0_c_int)

  type, bind(C) :: operands
    integer(c_int32_t) :: scalar
    type(view) :: a, b, c
    complex(c_double) :: alpha, beta
    integer(c_int32_t) :: op_a = untransposed, op_b = untransposed
  end type

  abstract interface
    integer(c_int32_t) function matrix_routine(x, stream) bind(C)
      import
      type(operands), intent(in) :: x
      type(c_ptr), value :: stream
    end function
  end interface
  procedure(matrix_routine), bind(C) :: batcheig_fortran_gemm, batcheig_fortran_geam

  interface
    integer(c_int32_t) function batcheig_fortran_dot(scalar, x, y, result, stream) bind(C)
      import
      integer(c_int32_t), value :: scalar
      type(view), intent(in) :: x, y
      type(c_ptr), value :: result, stream
    end function
  end interface

contains

  subroutine multiply(f, x, transa, transb, stream)
    type(failure), intent(inout) :: f
    type(operands), intent(inout) :: x
    character, intent(in), optional :: transa, transb
    type(c_ptr), intent(in), optional :: stream
    integer(c_int64_t) :: a(2), b(2)

    call check_operands(f, x, transa, transb)
    a = shape_after(x%op_a, x%a)
    b = shape_after(x%op_b, x%b)
    call require(f, a(2) == b(1) .and. all([a(1), b(2)] == x%c%extent(1:2)), 'op(a)', &
      'is # x # and op(b) is # x #, but c is # x #', [a, b, x%c%extent(1:2)])
    call require_apart(f, 'c', x%c, 'a', x%a)
    call require_apart(f, 'c', x%c, 'b', x%b)
    if (failed(f) .or. is_empty(x%c)) return
    call note(f, batcheig_fortran_gemm(x, stream_of(stream)))
    call wait_unless(f, stream)
  end subroutine

  subroutine add(f, x, transa, transb, stream)
    type(failure), intent(inout) :: f
    type(operands), intent(inout) :: x
    character, intent(in), optional :: transa, transb
    type(c_ptr), intent(in), optional :: stream

    call check_operands(f, x, transa, transb)
    call check_summand(f, 'a', x%op_a, x%a, x%c)
    call check_summand(f, 'b', x%op_b, x%b, x%c)
    if (failed(f) .or. is_empty(x%c)) return
    call note(f, batcheig_fortran_geam(x, stream_of(stream)))
    call wait_unless(f, stream)
  end subroutine

  subroutine inner_product(f, scalar, x, y, result, stream)
    type(failure), intent(inout) :: f
    integer(c_int32_t), intent(in) :: scalar
    type(view), intent(in) :: x, y
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: stream
    type(view) :: x_line, y_line

    call require(f, all(x%extent == y%extent), 'x', 'is # x # x #, but y is # x # x #', [x%extent, y%extent])
    if (failed(f) .or. is_empty(x)) return
    call flatten(f, 'x', x, x_line)
    call flatten(f, 'y', y, y_line)
    if (.not. failed(f)) call note(f, batcheig_fortran_dot(scalar, x_line, y_line, result, stream_of(stream)))
  end subroutine

  subroutine check_operands(f, x, transa, transb)
    type(failure), intent(inout) :: f
    type(operands), intent(inout) :: x
    character, intent(in), optional :: transa, transb

    if (present(transa)) x%op_a = mod(index('NTCntc', transa) - 1, 3)
    if (present(transb)) x%op_b = mod(index('NTCntc', transb) - 1, 3)
    call require(f, x%op_a >= 0, 'transa', "must be 'N', 'T' or 'C'")
    call require(f, x%op_b >= 0, 'transb', "must be 'N', 'T' or 'C'")
    call check_stack(f, 'a', x%a, x%c%extent(3))
    call check_stack(f, 'b', x%b, x%c%extent(3))
    call check_stack(f, 'c', x%c, x%c%extent(3))
  end subroutine

  subroutine check_stack(f, name, v, planes)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: planes

    call require_columns(f, name, v)
    if (failed(f)) return
    call require(f, any(v%extent(3) == [planes, 1_c_int64_t]), name, 'has # matrices, but c has #', &
      [v%extent(3), planes])
    call require(f, v%step(3) >= 0, name, 'has its matrices in reverse order')
    call require(f, mod(v%step(3), v%element_bytes) == 0, name, 'has a stride that is no whole number of elements')
    call require(f, max(maxval(v%extent), ld(v)) <= blas_limit, name, 'has a dimension above #', [blas_limit])
  end subroutine

  ! cuBLAS lets c be one of the summands, if that is not transposed.
  subroutine check_summand(f, name, op, v, c)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: op
    type(view), intent(in) :: v, c

    call require(f, all(shape_after(op, v) == c%extent(1:2)), 'op('//name//')', 'is # x #, but c is # x #', &
      [shape_after(op, v), c%extent(1:2)])
    if (op /= untransposed .or. v%address /= c%address .or. any(v%step /= c%step)) &
      call require_apart(f, 'c', c, name, v)
  end subroutine

  function shape_after(op, v) result(extents)
    integer(c_int32_t), intent(in) :: op
    type(view), intent(in) :: v
    integer(c_int64_t) :: extents(2)
    extents = merge(v%extent(1:2), v%extent(2:1:-1), op == untransposed)
  end function

  ! The elements as one vector, if they are evenly spaced.
  subroutine flatten(f, name, v, line)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v
    type(view), intent(out) :: line
    integer(c_int64_t) :: step

    step = v%step(max(1, findloc(v%extent > 1, .true., dim=1)))
    line = view(v%address, v%element_bytes, [product(v%extent), 1_c_int64_t, 1_c_int64_t], step)
    call require(f, step > 0 .and. mod(step, v%element_bytes) == 0 .and. &
      all(v%extent == 1 .or. v%step == [step, step*v%extent(1), step*v%extent(1)*v%extent(2)]), name, &
      'must have evenly spaced elements, in ascending order')
    call require(f, max(line%extent(1), step/v%element_bytes) <= blas_limit, name, &
      'has a size or a stride above #', [blas_limit])
  end subroutine
end module
