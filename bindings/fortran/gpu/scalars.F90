! typed.inc for each of the four types.

#define SCALAR real

module batcheig_gpu_for_float32
  use batcheig_c_interface, only: wp => c_float, scalar_code => BATCHEIG_FLOAT32
  use batcheig_for_float32, only: view_of
#include "typed.inc"
end module

module batcheig_gpu_for_float64
  use batcheig_c_interface, only: wp => c_double, scalar_code => BATCHEIG_FLOAT64
  use batcheig_for_float64, only: view_of
#include "typed.inc"
end module

#undef SCALAR
#define SCALAR complex

module batcheig_gpu_for_complex64
  use batcheig_c_interface, only: wp => c_float, scalar_code => BATCHEIG_COMPLEX64
  use batcheig_for_complex64, only: view_of
#include "typed.inc"
end module

module batcheig_gpu_for_complex128
  use batcheig_c_interface, only: wp => c_double, scalar_code => BATCHEIG_COMPLEX128
  use batcheig_for_complex128, only: view_of
#include "typed.inc"
end module
