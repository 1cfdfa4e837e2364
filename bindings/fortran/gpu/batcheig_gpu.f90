!> Device arrays, streams and three routines of cuBLAS, for programs with no GPU layer of their own. Without a GPU the
!> same calls work on the host. docs/fortran.md is the manual.
!>
!> A device array is an ordinary pointer whose target the host must not touch. Its sections are device arrays too.
module batcheig_gpu
  use batcheig_gpu_resources, only: batcheig_gpu_count, batcheig_gpu_select, batcheig_gpu_stream_create, &
    batcheig_gpu_stream_destroy, batcheig_gpu_synchronize
  use batcheig_gpu_integer_1
  use batcheig_gpu_float32_1
  use batcheig_gpu_float64_1
  use batcheig_gpu_complex64_1
  use batcheig_gpu_complex128_1
  use batcheig_gpu_float32_2
  use batcheig_gpu_float64_2
  use batcheig_gpu_complex64_2
  use batcheig_gpu_complex128_2
  use batcheig_gpu_float32_3
  use batcheig_gpu_float64_3
  use batcheig_gpu_complex64_3
  use batcheig_gpu_complex128_3
  implicit none
end module
