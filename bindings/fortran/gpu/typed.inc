! The entry points of batcheig_gpu for arrays of SCALAR(wp). They only turn arrays into views.
  use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_loc, c_ptr
  use batcheig_device, only: copy_views => copy
  use batcheig_failures
  use batcheig_gpu_algebra
  use batcheig_gpu_resources, only: reserve, release
  use batcheig_views, only: view, given
  implicit none
  private
  public :: batcheig_gpu_allocate, batcheig_gpu_free, batcheig_gpu_upload, batcheig_gpu_download, batcheig_gpu_copy, &
    batcheig_gpu_gemm, batcheig_gpu_geam, batcheig_gpu_dot

  interface batcheig_gpu_allocate
    module procedure allocate_1, allocate_2, allocate_3
  end interface
  interface batcheig_gpu_free
    module procedure free_1, free_2, free_3
  end interface

  ! CUDA tells the direction from the addresses.
  interface batcheig_gpu_upload
    module procedure copy
  end interface
  interface batcheig_gpu_download
    module procedure copy
  end interface
  interface batcheig_gpu_copy
    module procedure copy
  end interface

  interface batcheig_gpu_gemm
    module procedure gemm
  end interface
  interface batcheig_gpu_geam
    module procedure geam
  end interface
  interface batcheig_gpu_dot
    module procedure dot
  end interface

contains

  subroutine copy(to, from, stream, stat, errmsg)
    SCALAR(wp), intent(inout), target :: to(..)
    SCALAR(wp), intent(in), target :: from(..)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(view) :: to_view, from_view

    call look_at(f, 'the destination', to, to_view)
    call look_at(f, 'the source', from, from_view)
    call copy_views(f, to_view, from_view, stream)
    call conclude(f, stat, errmsg)
  end subroutine

  ! c = alpha op(a) op(b) + beta c
  subroutine gemm(a, b, c, transa, transb, alpha, beta, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: a(..), b(..)
    SCALAR(wp), intent(inout), target :: c(..)
    character, intent(in), optional :: transa, transb
    SCALAR(wp), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(operands) :: x

    x = operands(scalar_code, alpha=1, beta=0)
    if (present(alpha)) x%alpha = alpha
    if (present(beta)) x%beta = beta
    call look_at(f, 'a', a, x%a)
    call look_at(f, 'b', b, x%b)
    call look_at(f, 'c', c, x%c)
    call multiply(f, x, transa, transb, stream)
    call conclude(f, stat, errmsg)
  end subroutine

  ! c = alpha op(a) + beta op(b)
  subroutine geam(a, b, c, transa, transb, alpha, beta, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: a(..)
    SCALAR(wp), intent(in), target, optional :: b(..)
    SCALAR(wp), intent(inout), target :: c(..)
    character, intent(in), optional :: transa, transb
    SCALAR(wp), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(operands) :: x

    x = operands(scalar_code, alpha=1, beta=1)
    if (present(alpha)) x%alpha = alpha
    if (present(beta)) x%beta = beta
    call look_at(f, 'a', a, x%a)
    call look_at(f, 'c', c, x%c)
    if (present(b)) then
      call look_at(f, 'b', b, x%b)
      call add(f, x, transa, transb, stream)
    else
      x%b = x%a
      x%beta = 0
      call add(f, x, transa, transa, stream)
    end if
    call conclude(f, stat, errmsg)
  end subroutine

  ! result = sum(conjg(x) * y), on the host
  subroutine dot(x, y, result, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: x(..), y(..)
    SCALAR(wp), intent(out), target :: result
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(view) :: x_view, y_view

    result = 0
    call look_at(f, 'x', x, x_view)
    call look_at(f, 'y', y, y_view)
    call inner_product(f, scalar_code, x_view, y_view, c_loc(result), stream)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine look_at(f, name, x, v)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    SCALAR(wp), intent(in), target :: x(..)
    type(view), intent(out) :: v

    select rank (x)
    rank (1)
      v = view_of(x)
    rank (2)
      v = view_of(x)
    rank (3)
      v = view_of(x)
    rank default
      call require(f, .false., name, 'must have rank 1, 2 or 3, and a known size')
    end select
    call require(f, given(v), name, 'is not associated')
  end subroutine

  subroutine allocate_1(x, extents, pinned, stat, errmsg)
    SCALAR(wp), intent(out), pointer :: x(:)
#include "allocate.inc"
  end subroutine

  subroutine allocate_2(x, extents, pinned, stat, errmsg)
    SCALAR(wp), intent(out), pointer :: x(:, :)
#include "allocate.inc"
  end subroutine

  subroutine allocate_3(x, extents, pinned, stat, errmsg)
    SCALAR(wp), intent(out), pointer :: x(:, :, :)
#include "allocate.inc"
  end subroutine

  subroutine free_1(x, stat, errmsg)
    SCALAR(wp), intent(inout), pointer :: x(:)
#include "free.inc"
  end subroutine

  subroutine free_2(x, stat, errmsg)
    SCALAR(wp), intent(inout), pointer :: x(:, :)
#include "free.inc"
  end subroutine

  subroutine free_3(x, stat, errmsg)
    SCALAR(wp), intent(inout), pointer :: x(:, :, :)
#include "free.inc"
  end subroutine
