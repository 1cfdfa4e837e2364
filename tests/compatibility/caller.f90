program caller
  use, intrinsic :: iso_fortran_env, only: real64
  use batcheig
  implicit none
  complex(real64) :: a(2, 2, 2), b(2, 2, 2), z(2, 1, 2)
  real(real64) :: w(1, 2)
  integer :: info(2)

  a = reshape([2, -1, -1, 2, 2, -1, -1, 2], shape(a))
  b = reshape([4, 1, 1, 4, 1, 2, 2, 1], shape(b))
  call batcheig_solve(a, b, w, z, info, iu=1)
  if (info(1) /= BATCHEIG_STATUS_OK .or. info(2) == BATCHEIG_STATUS_OK) error stop "info"
  if (.not. abs(w(1, 1) - 0.2_real64) < 1e-14_real64) error stop "the lowest eigenvalue"
  if (.not. abs(abs(z(1, 1, 1))**2 - 0.1_real64) < 1e-14_real64) error stop "its vector"

  call batcheig_solve(a(:, :, :1), b(:, :, :1), w(:, :1), il=2, iu=2, uplo="U")
  if (.not. abs(w(1, 1) - 1) < 1e-14_real64) error stop "the second eigenvalue"
end program
