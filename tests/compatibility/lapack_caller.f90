program lapack_caller
  implicit none
  external :: dsygv
  double precision :: a(2, 2), b(2, 2), w(2), work(5)
  integer :: info

  a = reshape([2, -1, -1, 2], [2, 2])
  b = reshape([4, 1, 1, 4], [2, 2])
  call dsygv(1, "V", "U", 2, a, 2, b, 2, w, work, 5, info)
  if (info /= 0 .or. .not. all(abs(w - [0.2d0, 1d0]) < 1d-14)) error stop "the eigenvalues"
end program
