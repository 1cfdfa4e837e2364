! Runs the tests in the file BODY for each of the four types.

#define SCALAR real
#define FROM_DOUBLE_COMPLEX(x) real(x, wp)

module float32_tests
  use, intrinsic :: iso_fortran_env, only: wp => real32
  use batcheig, only: hegvdx_at_addresses => batcheig_ssygvdx
#include BODY
end module

module float64_tests
  use, intrinsic :: iso_fortran_env, only: wp => real64
  use batcheig, only: hegvdx_at_addresses => batcheig_dsygvdx
#include BODY
end module

#undef SCALAR
#undef FROM_DOUBLE_COMPLEX
#define SCALAR complex
#define FROM_DOUBLE_COMPLEX(x) cmplx(x, kind=wp)

module complex64_tests
  use, intrinsic :: iso_fortran_env, only: wp => real32
  use batcheig, only: hegvdx_at_addresses => batcheig_chegvdx
#include BODY
end module

module complex128_tests
  use, intrinsic :: iso_fortran_env, only: wp => real64
  use batcheig, only: hegvdx_at_addresses => batcheig_zhegvdx
#include BODY
end module

program typed_test
  use support, only: finish
  use float32_tests, only: test_float32 => run
  use float64_tests, only: test_float64 => run
  use complex64_tests, only: test_complex64 => run
  use complex128_tests, only: test_complex128 => run
  implicit none

  print '(a)', 'float32'
  call test_float32()
  print '(a)', 'float64'
  call test_float64()
  print '(a)', 'complex64'
  call test_complex64()
  print '(a)', 'complex128'
  call test_complex128()
  call finish()
end program
