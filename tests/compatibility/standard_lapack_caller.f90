! The drop-in's standard drivers and its reduction to standard form, which release 0.2.0 added.
program standard_lapack_caller
  implicit none
  external :: dsygst, dsyevd
  double precision :: a(2, 2), factor(2, 2), w(2), work(21)
  integer :: iwork(13), info

  a = reshape([2, -1, -1, 2], [2, 2])
  factor = reshape([2d0, 0.5d0, 0d0, sqrt(3.75d0)], [2, 2])
  call dsygst(1, "L", 2, a, 2, factor, 2, info)
  if (info /= 0) error stop "the reduction"
  call dsyevd("V", "L", 2, a, 2, w, work, size(work), iwork, size(iwork), info)
  if (info /= 0 .or. .not. all(abs(w - [0.2d0, 1d0]) < 1d-14)) error stop "the eigenvalues"
end program
