! Where the elements of an array lie. Nothing here reads them, or copies a section: they may be on a device.
module batcheig_views
  use, intrinsic :: iso_c_binding
  use batcheig_failures
  implicit none
  private
  public :: view, measured_view, view_at, given, is_empty, address_of, ld, stride, same_place
  public :: corner, column, columns_as_planes, plane
  public :: require_columns, require_room, require_planes, require_apart

  ! Any array as one of rank 3. The default stands for an argument that was left out. device/view.hpp has its twin.
  type, bind(C) :: view
    integer(c_intptr_t) :: address = 0
    integer(c_int64_t) :: element_bytes = 0
    integer(c_int64_t) :: extent(3) = 0
    integer(c_int64_t) :: step(3) = 0  ! In bytes. Zero for a single plane, which then serves for any.
  end type

contains

  ! From the addresses of the first element and of its neighbour along each dimension, which an empty array lacks.
  type(view) function measured_view(element_bits, extents, first, next) result(v)
    integer, intent(in) :: element_bits
    integer(c_int64_t), intent(in) :: extents(:)
    type(c_ptr), intent(in), optional :: first, next(:)
    integer :: i

    v%element_bytes = element_bits/8
    v%extent = 1
    v%extent(:size(extents)) = extents
    if (present(first)) then
      v%address = transfer(first, v%address)
      do i = 1, size(next)
        v%step(i) = transfer(next(i), v%address) - v%address
      end do
    end if
    if (v%step(1) == 0) v%step(1) = v%element_bytes
    if (v%step(2) == 0) v%step(2) = max(v%extent(1), 1_c_int64_t)*v%element_bytes
  end function

  type(view) function view_at(address, element_bits, rows, columns) result(v)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: element_bits, rows, columns
    v = measured_view(element_bits, int([rows, columns], c_int64_t))
    v%address = transfer(address, v%address)
  end function

  logical function given(v)
    type(view), intent(in) :: v
    given = v%element_bytes /= 0
  end function

  logical function is_empty(v)
    type(view), intent(in) :: v
    is_empty = any(v%extent == 0)
  end function

  type(c_ptr) function address_of(v)
    type(view), intent(in) :: v
    address_of = transfer(v%address, c_null_ptr)
  end function

  integer(c_int64_t) function ld(v)
    type(view), intent(in) :: v
    ld = v%step(2)/max(v%element_bytes, 1_c_int64_t)
  end function

  ! The elements from one plane to the next.
  integer(c_int64_t) function stride(v)
    type(view), intent(in) :: v
    stride = v%step(3)/max(v%element_bytes, 1_c_int64_t)
  end function

  ! x(:rows, :columns, :)
  type(view) function corner(v, rows, columns)
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: rows, columns
    corner = v
    if (given(v)) corner%extent(1:2) = [rows, columns]
  end function

  ! x(:, j)
  type(view) function column(v, j)
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: j
    column = corner(v, v%extent(1), 1_c_int64_t)
    column%address = v%address + (j - 1)*v%step(2)
    column%step(2) = max(v%extent(1), 1_c_int64_t)*v%element_bytes
  end function

  ! x(:, k) as y(:, 1, k)
  type(view) function columns_as_planes(v) result(planes)
    type(view), intent(in) :: v
    planes = column(v, 1_c_int64_t)
    planes%extent(3) = v%extent(2)
    if (v%extent(2) > 1) planes%step(3) = v%step(2)
  end function

  ! x(:, :, k)
  type(view) function plane(v, k)
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: k
    plane = v
    plane%address = v%address + (k - 1)*v%step(3)
    plane%extent(3) = min(v%extent(3), 1_c_int64_t)
  end function

  ! Whether the elements that both have are the same ones.
  logical function same_place(x, y)
    type(view), intent(in) :: x, y
    same_place = x%address == y%address .and. all(x%step == y%step .or. min(x%extent, y%extent) <= 1)
  end function

  ! The layout that BLAS calls column-major with a leading dimension.
  subroutine require_columns(f, name, v)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v

    call require(f, given(v), name, 'is not associated')
    if (failed(f) .or. is_empty(v)) return
    call require(f, v%address /= 0, name, 'is a null address')
    call require(f, v%step(1) == v%element_bytes, name, 'is not contiguous in its first dimension')
    call require(f, v%step(2) > 0, name, 'has its columns in reverse order')
    call require(f, mod(v%step(2), v%element_bytes) == 0, name, 'has a stride that is no whole number of elements')
  end subroutine

  subroutine require_room(f, name, v, rows, columns)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v
    integer(c_int64_t), intent(in) :: rows, columns

    call require_columns(f, name, v)
    call require(f, v%extent(1) >= rows .and. v%extent(2) >= columns, name, 'is # x #, but must hold # x #', &
      [v%extent(1), v%extent(2), rows, columns])
  end subroutine

  ! What a stack of the C interface can describe.
  subroutine require_planes(f, name, v)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(view), intent(in) :: v

    call require(f, v%step(3) >= 0, name, 'has its problems in reverse order')
    call require(f, stride(v)*v%element_bytes == v%step(3), name, 'has a stride that is no whole number of elements')
  end subroutine

  subroutine require_apart(f, output_name, output, other_name, other)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: output_name, other_name
    type(view), intent(in) :: output, other

    if (failed(f)) return
    if (overlap(output, other)) call require(f, .false., output_name, 'overlaps '//other_name)
  end subroutine

  ! For views that have passed require_columns. Interleaved sections of one array do not overlap. The pairs of planes
  ! that are tried cover every distance between them, if both arrays have the same step from plane to plane.
  logical function overlap(x, y)
    type(view), intent(in) :: x, y
    integer(c_int64_t), parameter :: first = 1
    integer(c_int64_t) :: k

    overlap = .false.
    if (is_empty(x) .or. is_empty(y)) return
    if (lies_below(x, y) .or. lies_below(y, x)) return
    do k = 1, max(x%extent(3), y%extent(3))
      overlap = planes_overlap(plane(x, k), plane(y, k))
      if (k > first .and. .not. overlap) overlap = planes_overlap(plane(x, first), plane(y, k))
      if (k > first .and. .not. overlap) overlap = planes_overlap(plane(x, k), plane(y, first))
      if (overlap) return
    end do
  end function

  logical function lies_below(x, y)
    type(view), intent(in) :: x, y
    type(view) :: last_of_x, last_of_y

    last_of_x = plane(x, x%extent(3))
    last_of_y = plane(y, y%extent(3))
    lies_below = max(end_of(x), end_of(last_of_x)) <= min(y%address, last_of_y%address)
  end function

  logical function planes_overlap(x, y)
    type(view), intent(in) :: x, y
    integer(c_int64_t) :: j, start, last_byte, nearest

    planes_overlap = .false.
    if (x%address >= end_of(y) .or. y%address >= end_of(x)) return
    do j = 0, x%extent(2) - 1
      start = x%address + j*x%step(2) - y%address
      last_byte = start + x%extent(1)*x%element_bytes - 1
      if (last_byte < 0) cycle
      nearest = min(last_byte/y%step(2), y%extent(2) - 1)  ! The last column of y that starts before this one ends.
      planes_overlap = nearest*y%step(2) + y%extent(1)*y%element_bytes > start
      if (planes_overlap) return
    end do
  end function

  integer(c_intptr_t) function end_of(v)
    type(view), intent(in) :: v
    end_of = v%address + (v%extent(2) - 1)*v%step(2) + v%extent(1)*v%element_bytes
  end function
end module
