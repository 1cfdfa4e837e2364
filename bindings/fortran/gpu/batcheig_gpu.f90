! Device arrays, streams and three routines of cuBLAS, for programs with no GPU layer of their own. Without a GPU the
! same calls work on the host. docs/fortran.md is the manual.
!
! A device array is an ordinary pointer whose target the host must not touch. Its sections are device arrays too.
module batcheig_gpu
  use batcheig_gpu_resources, only: batcheig_gpu_count, batcheig_gpu_select, batcheig_gpu_stream_create, &
    batcheig_gpu_stream_destroy, batcheig_gpu_synchronize
  use batcheig_gpu_for_float32
  use batcheig_gpu_for_float64
  use batcheig_gpu_for_complex64
  use batcheig_gpu_for_complex128
  implicit none
end module
