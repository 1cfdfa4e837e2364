! typed.inc for each of the four types. The generic names of the four modules merge wherever they are used together.

#define SCALAR integer

! For the statuses and sizes of the stream-ordered call.
module batcheig_for_integer
  use, intrinsic :: iso_c_binding, only: wp => c_int32_t, c_int64_t, c_loc
  use batcheig_views, only: view, measured_view
  implicit none
  private
  public :: wp, view_of

  integer, parameter :: bits = storage_size(0_wp)

  interface view_of
    module procedure view_1, view_2, view_3
  end interface

contains

#include "view_of.inc"
end module

#undef SCALAR
#define SCALAR real

module batcheig_for_float32
  use batcheig_c_interface, only: wp => c_float, scalar_code => BATCHEIG_FLOAT32
#include "typed.inc"
end module

module batcheig_for_float64
  use batcheig_c_interface, only: wp => c_double, scalar_code => BATCHEIG_FLOAT64
#include "typed.inc"
end module

#undef SCALAR
#define SCALAR complex

module batcheig_for_complex64
  use batcheig_c_interface, only: wp => c_float, scalar_code => BATCHEIG_COMPLEX64
  use batcheig_for_float32, only: view_of
#include "typed.inc"
end module

module batcheig_for_complex128
  use batcheig_c_interface, only: wp => c_double, scalar_code => BATCHEIG_COMPLEX128
  use batcheig_for_float64, only: view_of
#include "typed.inc"
end module
