! The entry points of batcheig_gpu for arrays of SCALAR(wp) and of one rank. They only turn arrays into views.
! WITHOUT_ALGEBRA leaves only those that allocate and copy.
  use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_loc, c_ptr
  use batcheig_device, only: copy_views => copy
  use batcheig_failures
  use batcheig_gpu_algebra
  use batcheig_gpu_resources, only: reserve, release
  implicit none
  private
  public :: batcheig_gpu_allocate, batcheig_gpu_free, batcheig_gpu_upload, batcheig_gpu_download, batcheig_gpu_copy

  !> Points x at new device memory; with `pinned`, at host memory for copies on a stream.
  interface batcheig_gpu_allocate
    module procedure allocate_array
  end interface
  !> Frees and nullifies an array from batcheig_gpu_allocate.
  interface batcheig_gpu_free
    module procedure free_array
  end interface

  !> Copies a host array to a device array of the same shape.
  interface batcheig_gpu_upload
    module procedure copy
  end interface
  !> Copies a device array to a host array of the same shape.
  interface batcheig_gpu_download
    module procedure copy
  end interface
  !> Copies between two arrays of one shape, wherever they are.
  interface batcheig_gpu_copy
    module procedure copy
  end interface

#ifndef WITHOUT_ALGEBRA
  public :: batcheig_gpu_gemm, batcheig_gpu_geam, batcheig_gpu_dot

  !> c = alpha op(a) op(b) + beta c. By default alpha is 1 and beta 0.
  interface batcheig_gpu_gemm
    module procedure gemm
  end interface
  !> c = alpha op(a) + beta op(b). By default both are 1, and b may be left out. c may be a summand that is not
  !> transposed.
  interface batcheig_gpu_geam
    module procedure geam
  end interface
  !> result = sum(conjg(x) * y), on the host. It always waits. The elements must be evenly spaced.
  interface batcheig_gpu_dot
    module procedure dot
  end interface
#endif

contains

  subroutine allocate_array(x, extents, pinned, stat, errmsg)
    SCALAR(wp), intent(out), pointer :: x(DIMENSIONS)
    integer, intent(in) :: extents(:)
    logical, intent(in), optional :: pinned
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: memory

    nullify (x)
    call reserve(memory, RANK, storage_size(x), extents, pinned, stat, errmsg)
    if (c_associated(memory)) call c_f_pointer(memory, x, extents(:RANK))
  end subroutine

  subroutine free_array(x, stat, errmsg)
    SCALAR(wp), intent(inout), pointer :: x(DIMENSIONS)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical :: released

    call release(view_of(x), released, stat, errmsg)
    if (released) nullify (x)
  end subroutine

  ! CUDA tells the direction from the addresses.
  subroutine copy(to, from, stream, stat, errmsg)
    SCALAR(wp), intent(inout), target :: to(DIMENSIONS)
    SCALAR(wp), intent(in), target :: from(DIMENSIONS)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    call copy_views(f, view_of(to), view_of(from), stream)
    call conclude(f, stat, errmsg)
  end subroutine

#ifndef WITHOUT_ALGEBRA
  subroutine gemm(a, b, c, transa, transb, alpha, beta, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: a(DIMENSIONS), b(DIMENSIONS)
    SCALAR(wp), intent(inout), target :: c(DIMENSIONS)
    character, intent(in), optional :: transa, transb
    SCALAR(wp), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(operands) :: x

    x = operands(scalar_code, view_of(a), view_of(b), view_of(c), alpha=1, beta=0)
    if (present(alpha)) x%alpha = alpha
    if (present(beta)) x%beta = beta
    call multiply(f, x, transa, transb, stream)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine geam(a, b, c, transa, transb, alpha, beta, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: a(DIMENSIONS)
    SCALAR(wp), intent(in), target, optional :: b(DIMENSIONS)
    SCALAR(wp), intent(inout), target :: c(DIMENSIONS)
    character, intent(in), optional :: transa, transb
    SCALAR(wp), intent(in), optional :: alpha, beta
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(operands) :: x

    x = operands(scalar_code, view_of(a), view_of(a), view_of(c), alpha=1, beta=0)
    if (present(alpha)) x%alpha = alpha
    if (present(b)) then
      x%b = view_of(b)
      x%beta = 1
      if (present(beta)) x%beta = beta
      call add(f, x, transa, transb, stream)
    else
      call require(f, .not. present(beta), 'beta', 'is given without b')
      call add(f, x, transa, transa, stream)
    end if
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine dot(x, y, result, stream, stat, errmsg)
    SCALAR(wp), intent(in), target :: x(DIMENSIONS), y(DIMENSIONS)
    SCALAR(wp), intent(out), target :: result
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    result = 0
    call inner_product(f, scalar_code, view_of(x), view_of(y), c_loc(result), stream)
    call conclude(f, stat, errmsg)
  end subroutine
#endif
