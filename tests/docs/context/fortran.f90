use batcheig_gpu
use, intrinsic :: iso_c_binding
use mpi
implicit none (type, external)
integer, parameter :: nk = 4, n = 10, ld = n, bands = 3, steps = 2
complex(8), target :: h(n, n, nk), s(n, n, nk), psi(n, bands, nk), x(n, bands, nk)
real(8), target :: e(bands, nk)
integer :: k, step, info(nk)

type :: k_point
  complex(8), allocatable :: h(:, :), s(:, :), psi(:, :)
  real(8), allocatable :: e(:)
  integer :: bands
end type
type(k_point), target :: kp(nk)

complex(8), pointer :: h_d(:, :, :), s_d(:, :, :), psi_d(:, :, :), work_d(:)
real(8), pointer :: e_d(:, :)
integer, pointer :: n_d(:), info_d(:)
type(c_ptr) :: stream

! CUDA Fortran's, which gfortran lacks.
integer(c_intptr_t), external :: c_devloc
