! typed.inc for each type and rank. Assumed-rank arguments would be shorter, but some compilers still lack them.

#define RANK 1
#define DIMENSIONS :
#define SCALAR integer
#define WITHOUT_ALGEBRA
module batcheig_gpu_integer_1
  use batcheig_for_integer, only: wp, view_of
#include "typed.inc"
end module
#undef WITHOUT_ALGEBRA
#undef SCALAR
#define SCALAR real
module batcheig_gpu_float32_1
  use batcheig_for_float32, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_float64_1
  use batcheig_for_float64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
#undef SCALAR
#define SCALAR complex
module batcheig_gpu_complex64_1
  use batcheig_for_complex64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_complex128_1
  use batcheig_for_complex128, only: wp, scalar_code, view_of
#include "typed.inc"
end module

#undef RANK
#undef DIMENSIONS
#define RANK 2
#define DIMENSIONS :, :
#undef SCALAR
#define SCALAR real
module batcheig_gpu_float32_2
  use batcheig_for_float32, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_float64_2
  use batcheig_for_float64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
#undef SCALAR
#define SCALAR complex
module batcheig_gpu_complex64_2
  use batcheig_for_complex64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_complex128_2
  use batcheig_for_complex128, only: wp, scalar_code, view_of
#include "typed.inc"
end module

#undef RANK
#undef DIMENSIONS
#define RANK 3
#define DIMENSIONS :, :, :
#undef SCALAR
#define SCALAR real
module batcheig_gpu_float32_3
  use batcheig_for_float32, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_float64_3
  use batcheig_for_float64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
#undef SCALAR
#define SCALAR complex
module batcheig_gpu_complex64_3
  use batcheig_for_complex64, only: wp, scalar_code, view_of
#include "typed.inc"
end module
module batcheig_gpu_complex128_3
  use batcheig_for_complex128, only: wp, scalar_code, view_of
#include "typed.inc"
end module
