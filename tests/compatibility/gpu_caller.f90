program gpu_caller
  use, intrinsic :: iso_fortran_env, only: real64
  use batcheig
  use batcheig_gpu
  implicit none
  real(real64), pointer :: a(:, :), b(:, :), z(:, :), w(:)
  real(real64) :: w_h(2)
  integer :: info

  call batcheig_gpu_allocate(a, [2, 2])
  call batcheig_gpu_allocate(b, [2, 2])
  call batcheig_gpu_allocate(z, [2, 2])
  call batcheig_gpu_allocate(w, [2])
  call batcheig_gpu_upload(a, reshape([real(real64) :: 2, -1, -1, 2], [2, 2]))
  call batcheig_gpu_upload(b, reshape([real(real64) :: 4, 1, 1, 4], [2, 2]))
  call batcheig_hegvdx(2, a, b, z, 1, 2, w, info=info)
  call batcheig_gpu_download(w_h, w)
  if (info /= 0 .or. .not. all(abs(w_h - [0.2_real64, 1.0_real64]) < 1e-14_real64)) error stop "the eigenvalues"
  call batcheig_gpu_free(a)
  call batcheig_gpu_free(b)
  call batcheig_gpu_free(z)
  call batcheig_gpu_free(w)
end program
