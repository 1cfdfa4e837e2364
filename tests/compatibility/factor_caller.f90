! Kept factors and the stream-ordered call, which release 0.2.0 added.
program factor_caller
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use batcheig
  implicit none
  real(real64) :: a(2, 2, 2), b(2, 2, 2), z(2, 2, 2), w(2, 2)
  type(batcheig_factor) :: factors(2)
  integer :: info(2), matrix(2), n(2)
  integer(int64) :: elements
  character(500) :: text

  a = reshape([2, -1, -1, 2, 2, -1, -1, 2], shape(a))
  b = reshape([4, 1, 1, 4, 1, 2, 2, 1], shape(b))
  call batcheig_solve(a, b, w, z, info, matrix=matrix, cause=text)
  if (any(matrix /= [BATCHEIG_MATRIX_NONE, BATCHEIG_MATRIX_B]) .or. text /= "") error stop "the input at fault"

  call batcheig_factorise(b, factors, info)
  if (any(info /= [BATCHEIG_STATUS_OK, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE])) error stop "the factors"
  call batcheig_solve(a, w=w, z=z, factors=factors(1:1))
  if (.not. all(abs(w(:, 2) - [0.2_real64, 1.0_real64]) < 1e-14_real64)) error stop "one kept factor for all"
  call batcheig_factor_destroy(factors)

  ! The first problem shrinks to 2 x = lambda 4 x, and the second is past its bound.
  n = [1, 3]
  call batcheig_get_workspace_size(elements, a, b, w, z, n=n)
  call batcheig_enqueue(a, b, w, z, info, n=n)
  if (elements < 0 .or. any(info /= [BATCHEIG_STATUS_OK, BATCHEIG_STATUS_INVALID_SIZE])) error stop "the statuses"
  if (.not. abs(w(1, 1) - 0.5_real64) < 1e-14_real64) error stop "the smaller problem"

  call batcheig_gpu_diagnosis(text)
end program
