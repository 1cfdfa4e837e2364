!> The codes and limits of batcheig.h and batcheig/mpi.h, under the same names.
module batcheig_codes
  use, intrinsic :: iso_c_binding, only: c_int32_t
  implicit none
  private :: c_int32_t

  !> How a call ended, as `stat` gives it.
  integer(c_int32_t), parameter :: BATCHEIG_SUCCESS = 0, BATCHEIG_ERROR_PROBLEM_FAILED = 1, &
    BATCHEIG_ERROR_INVALID_ARGUMENT = 2, BATCHEIG_ERROR_BACKEND_UNAVAILABLE = 3, BATCHEIG_ERROR_OUT_OF_MEMORY = 4, &
    BATCHEIG_ERROR_INTERNAL = 5, BATCHEIG_ERROR_DEVICE = 6

  !> How one problem ended, as `info` gives it.
  integer(c_int32_t), parameter :: BATCHEIG_STATUS_OK = 0, BATCHEIG_STATUS_NOT_FINITE = 1, &
    BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE = 2, BATCHEIG_STATUS_NO_CONVERGENCE = 3, &
    BATCHEIG_STATUS_OUTPUT_TOO_SMALL = 4, BATCHEIG_STATUS_OUT_OF_MEMORY = 5, BATCHEIG_STATUS_DEVICE_FAILURE = 6, &
    BATCHEIG_STATUS_CANCELLED = 7, BATCHEIG_STATUS_INVALID_SIZE = 8

  !> The input that made a problem fail.
  integer(c_int32_t), parameter :: BATCHEIG_MATRIX_NONE = 0, BATCHEIG_MATRIX_A = 1, BATCHEIG_MATRIX_B = 2

  !> The steps of a solve, in order.
  integer(c_int32_t), parameter :: BATCHEIG_STAGE_NONE = 0, BATCHEIG_STAGE_LOAD = 1, BATCHEIG_STAGE_POTRF = 2, &
    BATCHEIG_STAGE_HEGST = 3, BATCHEIG_STAGE_HETRD = 4, BATCHEIG_STAGE_STEDC = 5, BATCHEIG_STAGE_UNMTR = 6, &
    BATCHEIG_STAGE_TRSM = 7, BATCHEIG_STAGE_STORE = 8

  !> Where problems are solved.
  integer(c_int32_t), parameter :: BATCHEIG_BACKEND_AUTO = 0, BATCHEIG_BACKEND_CPU = 1, BATCHEIG_BACKEND_CUDA = 2

  !> Where the CUDA backend solves the tridiagonal problems.
  integer(c_int32_t), parameter :: BATCHEIG_TRIDIAGONAL_AUTO = 0, BATCHEIG_TRIDIAGONAL_HOST = 1, &
    BATCHEIG_TRIDIAGONAL_DEVICE = 2

  !> What carries device arrays between MPI ranks.
  integer(c_int32_t), parameter :: BATCHEIG_TRANSPORT_AUTO = 0, BATCHEIG_TRANSPORT_MPI = 1, BATCHEIG_TRANSPORT_NCCL = 2

  !> When problems go to other MPI ranks.
  integer(c_int32_t), parameter :: BATCHEIG_BALANCE_AUTO = 0, BATCHEIG_BALANCE_NEVER = 1, BATCHEIG_BALANCE_ALWAYS = 2

  !> The largest order, and the most problems in one batch. A device's memory may allow less.
  integer(c_int32_t), parameter :: BATCHEIG_MAX_ORDER = 46000, BATCHEIG_MAX_BATCH_SIZE = 2147483647
end module
