! What the library tells of its build and of the GPUs, and the names of its codes.
module batcheig_library
  use batcheig_c_interface
  use batcheig_failures
  implicit none
  private
  public :: batcheig_version, batcheig_built_with_cuda, batcheig_gpu_info, batcheig_get_gpus, batcheig_gpu_diagnosis
  public :: batcheig_status_name, batcheig_stage_name, batcheig_backend_name

  integer, parameter :: name_length = 32

  !> A GPU that the CUDA backend can use.
  type :: batcheig_gpu_info
    integer :: ordinal = -1  !< CUDA's number for it, from 0.
    integer(c_int64_t) :: memory_bytes = 0
    character(256) :: name = ''
  end type

contains

  !> 'major.minor.patch', padded with blanks.
  character(name_length) function batcheig_version()
    batcheig_version = trim(from_c(c_version()))
  end function

  !> Whether the library has the CUDA backend, even if there is no GPU for it.
  logical function batcheig_built_with_cuda()
    batcheig_built_with_cuda = c_built_with_cuda() /= 0
  end function

  !> The GPUs that the CUDA backend can use: none without a driver, or in a build without CUDA.
  subroutine batcheig_get_gpus(gpus, stat, errmsg)
    type(batcheig_gpu_info), allocatable, intent(out) :: gpus(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    character(len(gpus%name), c_char) :: name
    integer(c_int32_t) :: count, i

    call check(f, batcheig_get_gpu_count(count))
    allocate (gpus(merge(0, count, failed(f))))
    do i = 1, size(gpus)
      call check(f, batcheig_get_gpu(i - 1, gpus(i)%ordinal, gpus(i)%memory_bytes, name, len(name, c_int64_t)))
      if (.not. failed(f)) gpus(i)%name = name(:index(name, c_null_char) - 1)
    end do
    call conclude(f, stat, errmsg)
  end subroutine

  !> Why there is no usable GPU, or why some are left out, with CUDA's own text. Blank if all are usable.
  subroutine batcheig_gpu_diagnosis(text)
    character(*), intent(out) :: text
    type(c_ptr) :: diagnosis

    if (batcheig_get_gpu_diagnosis(diagnosis) /= BATCHEIG_SUCCESS) diagnosis = batcheig_last_error()
    text = from_c(diagnosis)
  end subroutine

  !> Such as 'not_finite', padded with blanks.
  character(name_length) function batcheig_status_name(status)
    integer, intent(in) :: status
    batcheig_status_name = trim(from_c(c_status_name(status)))
  end function

  !> Such as 'potrf', padded with blanks.
  character(name_length) function batcheig_stage_name(stage)
    integer, intent(in) :: stage
    batcheig_stage_name = trim(from_c(c_stage_name(stage)))
  end function

  !> 'auto', 'cpu' or 'cuda', padded with blanks.
  character(name_length) function batcheig_backend_name(backend)
    integer, intent(in) :: backend
    batcheig_backend_name = trim(from_c(c_backend_name(backend)))
  end function
end module
