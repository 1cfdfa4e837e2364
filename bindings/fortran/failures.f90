! Keeps the first thing that goes wrong in a call, and hands it to the caller as ALLOCATE does.
module batcheig_failures
  use, intrinsic :: iso_fortran_env, only: error_unit
  use batcheig_c_interface
  implicit none
  private
  public :: failure, failed, fail, require, check, conclude, from_c, message_length

  ! Fixed: gfortran keeps the length of a deferred-length result in a static variable, which threads would share.
  integer, parameter :: message_length = 1024

  type :: failure
    integer :: code = BATCHEIG_SUCCESS
    character(message_length) :: message
  end type

contains

  logical function failed(f)
    type(failure), intent(in) :: f
    failed = f%code /= BATCHEIG_SUCCESS
  end function

  ! Each # in the text stands for the next of the numbers.
  subroutine fail(f, code, subject, text, numbers)
    type(failure), intent(inout) :: f
    integer, intent(in) :: code
    character(*), intent(in) :: subject, text
    integer(c_int64_t), intent(in), optional :: numbers(:)
    character(20) :: digits
    integer :: i, at

    if (failed(f)) return
    f = failure(code, adjustl(subject//' '//text))
    if (.not. present(numbers)) return
    do i = 1, size(numbers)
      write (digits, '(i0)') numbers(i)
      at = index(f%message, '#')
      f%message = f%message(:at - 1)//trim(digits)//f%message(at + 1:)
    end do
  end subroutine

  subroutine require(f, condition, subject, text, numbers)
    type(failure), intent(inout) :: f
    logical, intent(in) :: condition
    character(*), intent(in) :: subject, text
    integer(c_int64_t), intent(in), optional :: numbers(:)
    if (.not. condition) call fail(f, BATCHEIG_ERROR_INVALID_ARGUMENT, subject, text, numbers)
  end subroutine

  ! Takes note of what a function of batcheig.h returned.
  subroutine check(f, code)
    type(failure), intent(inout) :: f
    integer(c_int32_t), intent(in) :: code
    if (code /= BATCHEIG_SUCCESS) call fail(f, code, '', from_c(batcheig_last_error()))
  end subroutine

  ! A failure that the caller has no way to see stops the program. `seen` says that it has been told otherwise.
  subroutine conclude(f, stat, errmsg, seen)
    type(failure), intent(in) :: f
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical, intent(in), optional :: seen

    if (present(stat)) stat = f%code
    if (.not. failed(f)) return
    if (present(errmsg)) errmsg = counting_from_one(f%message)
    if (present(stat)) return
    if (present(seen)) then
      if (seen) return
    end if
    write (error_unit, '(2a)') 'batcheig: ', trim(counting_from_one(f%message))
    flush (error_unit)
    error stop 1
  end subroutine

  ! Until they reach the caller, messages count problems from zero, like those of the library and of other MPI ranks.
  function counting_from_one(message) result(text)
    character(*), intent(in) :: message
    character(message_length + 1) :: text
    character(*), parameter :: label = 'problem '
    integer(c_int64_t) :: problem
    integer :: first, digits

    text = message
    first = index(message, label) + len(label)
    digits = verify(message(first:), '0123456789') - 1
    if (first == len(label) .or. digits < 1) return
    read (message(first:first + digits - 1), *) problem
    write (text, '(a, i0, a)') message(:first - 1), problem + 1, message(first + digits:)
  end function

  function from_c(string) result(text)
    type(c_ptr), intent(in) :: string
    character(message_length) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i

    call c_f_pointer(string, letters, [message_length])
    text = ''
    do i = 1, message_length
      if (letters(i) == c_null_char) exit
      text(i:i) = letters(i)
    end do
  end function
end module
