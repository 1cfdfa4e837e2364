! The interface of device/runtime.cpp, and the checks that a copy needs.
module batcheig_device
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_views
  implicit none
  private
  public :: note, copy, stream_of, wait_unless
  public :: device_count, select_device, allocate_bytes, free_bytes, create_stream, destroy_stream, synchronize

  interface
    type(c_ptr) function last_message() bind(C, name='batcheig_fortran_last_message')
      import
    end function

    integer(c_int) function device_count() bind(C, name='batcheig_fortran_device_count')
      import
    end function

    integer(c_int32_t) function select_device(ordinal) bind(C, name='batcheig_fortran_select_device')
      import
      integer(c_int), value :: ordinal
    end function

    integer(c_int32_t) function allocate_bytes(bytes, pinned, memory) bind(C, name='batcheig_fortran_allocate')
      import
      integer(c_size_t), value :: bytes
      logical(c_bool), value :: pinned
      type(c_ptr), intent(out) :: memory
    end function

    integer(c_int32_t) function free_bytes(memory) bind(C, name='batcheig_fortran_free')
      import
      type(c_ptr), value :: memory
    end function

    integer(c_int32_t) function copy_view(to, from, stream) bind(C, name='batcheig_fortran_copy')
      import
      type(view), intent(in) :: to, from
      type(c_ptr), value :: stream
    end function

    integer(c_int32_t) function create_stream(stream) bind(C, name='batcheig_fortran_create_stream')
      import
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int32_t) function destroy_stream(stream) bind(C, name='batcheig_fortran_destroy_stream')
      import
      type(c_ptr), value :: stream
    end function

    integer(c_int32_t) function synchronize(stream) bind(C, name='batcheig_fortran_synchronize')
      import
      type(c_ptr), value :: stream
    end function
  end interface

contains

  ! Takes note of what a function of the device layer returned.
  subroutine note(f, code)
    type(failure), intent(inout) :: f
    integer(c_int32_t), intent(in) :: code
    if (code /= BATCHEIG_SUCCESS) call fail(f, code, '', from_c(last_message()))
  end subroutine

  type(c_ptr) function stream_of(stream)
    type(c_ptr), intent(in), optional :: stream
    stream_of = c_null_ptr
    if (present(stream)) stream_of = stream
  end function

  ! A call that names no stream blocks.
  subroutine wait_unless(f, stream)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in), optional :: stream
    if (.not. present(stream)) call note(f, synchronize(c_null_ptr))
  end subroutine

  subroutine copy(f, to, from, stream)
    type(failure), intent(inout) :: f
    type(view), intent(in) :: to, from
    type(c_ptr), intent(in), optional :: stream

    call require_columns(f, 'the destination', to)
    call require_columns(f, 'the source', from)
    call require(f, all(to%extent == from%extent), 'the destination', 'is # x # x #, but the source # x # x #', &
      [to%extent, from%extent])
    call require_apart(f, 'the destination', to, 'the source', from)
    if (failed(f) .or. is_empty(to)) return
    call note(f, copy_view(to, from, stream_of(stream)))
    call wait_unless(f, stream)
  end subroutine
end module
