! Devices, streams and memory, whatever the type of the arrays.
module batcheig_gpu_resources
  use batcheig_c_interface
  use batcheig_device
  use batcheig_failures
  use batcheig_views
  implicit none
  private
  public :: batcheig_gpu_count, batcheig_gpu_select, batcheig_gpu_stream_create, batcheig_gpu_stream_destroy, &
    batcheig_gpu_synchronize, reserve, release

  ! What arrays without elements point to.
  complex(c_double), target :: nothing

contains

  !> How many GPUs there are. With 0, arrays live on the host and everything runs there.
  integer function batcheig_gpu_count()
    batcheig_gpu_count = device_count()
  end function

  !> Selects this thread's GPU, by CUDA's ordinal from 0. Without a GPU, 0 is accepted.
  subroutine batcheig_gpu_select(device, stat, errmsg)
    integer, intent(in) :: device
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    integer :: last

    last = max(device_count() - 1, 0)
    call require(f, 0 <= device .and. device <= last, 'device', 'is #, but must be from 0 to #', &
      int([device, last], c_int64_t))
    if (.not. failed(f)) call note(f, select_device(device))
    call conclude(f, stat, errmsg)
  end subroutine

  !> Makes a cudaStream_t on the selected GPU.
  subroutine batcheig_gpu_stream_create(stream, stat, errmsg)
    type(c_ptr), intent(out) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    call note(f, create_stream(stream))
    call conclude(f, stat, errmsg)
  end subroutine

  !> Destroys a stream, and sets it to c_null_ptr.
  subroutine batcheig_gpu_stream_destroy(stream, stat, errmsg)
    type(c_ptr), intent(inout) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    call note(f, destroy_stream(stream))
    stream = c_null_ptr
    call conclude(f, stat, errmsg)
  end subroutine

  !> Waits for the stream, or without one for the GPU.
  subroutine batcheig_gpu_synchronize(stream, stat, errmsg)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    call note(f, synchronize(stream_of(stream)))
    call conclude(f, stat, errmsg)
  end subroutine

  ! Memory for an array, or a null address.
  subroutine reserve(memory, array_rank, element_bits, extents, pinned, stat, errmsg)
    type(c_ptr), intent(out) :: memory
    integer, intent(in) :: array_rank, element_bits, extents(:)
    logical, intent(in), optional :: pinned
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    logical(c_bool) :: on_host

    on_host = .false.
    if (present(pinned)) on_host = pinned
    call require(f, size(extents) == array_rank, 'x', 'has rank #, but # extents are given', &
      int([array_rank, size(extents)], c_int64_t))
    call require(f, all(extents >= 0), 'extents', 'must not be negative')
    if (product(real(extents, c_double))*(element_bits/8) >= real(huge(0_c_size_t), c_double)) &
      call fail(f, BATCHEIG_ERROR_OUT_OF_MEMORY, '', 'out of memory')

    memory = c_loc(nothing)
    if (.not. failed(f) .and. all(extents > 0)) &
      call note(f, allocate_bytes(product(int(extents, c_size_t))*(element_bits/8), on_host, memory))
    if (failed(f)) memory = c_null_ptr
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine release(x, released, stat, errmsg)
    type(view), intent(in) :: x
    logical, intent(out) :: released
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    if (.not. is_empty(x)) call note(f, free_bytes(address_of(x)))
    released = .not. failed(f)
    call conclude(f, stat, errmsg)
  end subroutine
end module
