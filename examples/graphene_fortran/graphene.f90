! One Rayleigh-Ritz step for all k-points of graphene at once. The matrices stay on the GPU, if there is one, and only
! the energies come back, to be checked against the closed form of the tight-binding bands with overlap.
program graphene
  use batcheig
  use batcheig_gpu
  use lattice
  implicit none

  integer, parameter :: nk = 61
  real(dp), parameter :: tolerance = 1e-10_dp  ! eV
  complex(dp), pointer, dimension(:, :, :) :: h, s, x  ! On the device.
  real(dp) :: k(2, nk), energies(bands, nk), residual, error
  integer :: device(nk), i

  ! From Gamma through K to M.
  k = reshape([([1.0_dp, 0.5_dp]*(i - 1)/(nk - 1), i=1, nk)], shape(k))

  call batcheig_gpu_allocate(h, [orbitals, orbitals, nk])
  call batcheig_gpu_allocate(s, [orbitals, orbitals, nk])
  call batcheig_gpu_allocate(x, [orbitals, bands, nk])
  call set_up(k, h, s, x)
  call rayleigh_ritz(h, s, x, energies, device)
  residual = residual_norm(h, s, x)
  call batcheig_gpu_free(h)
  call batcheig_gpu_free(s)
  call batcheig_gpu_free(x)

  error = maxval([(abs(energies(:, i) - exact_energies(k(:, i))), i=1, nk)])
  print '(3(i0, a), a)', nk, ' k-points, ', bands, ' bands of ', orbitals, ' orbitals, on the ', &
    merge('GPU', 'CPU', all(device >= 0))
  print '(a, *(f8.3))', 'Gamma', energies(:, 1)
  print '(a, *(f8.3))', 'K    ', energies(:, 1 + 2*(nk - 1)/3)
  print '(a, *(f8.3))', 'M    ', energies(:, nk)
  print '(a, es8.1, a)', 'largest difference from the closed form:', error, ' eV'
  print '(a, es8.1, a)', 'residual of the Ritz vectors:', residual, ' eV'
  if (.not. (error < tolerance .and. residual < tolerance)) error stop 'The bands are wrong.'

contains

  subroutine set_up(k, h, s, x)
    real(dp), intent(in) :: k(:, :)
    complex(dp), intent(inout), dimension(:, :, :) :: h, s, x
    complex(dp), pointer :: identity(:, :, :)  ! One matrix, which serves every k-point.
    integer :: i, j

    do i = 1, nk
      call batcheig_gpu_upload(h(:, :, i), bonds(k(:, i)))
      call batcheig_gpu_upload(x(:, :, i), trial_vectors(k(:, i)))
    end do
    call batcheig_gpu_allocate(identity, [orbitals, orbitals, 1])
    call batcheig_gpu_upload(identity, &
      reshape([((cmplx(merge(1, 0, i == j), 0, dp), i=1, orbitals), j=1, orbitals)], shape(identity)))
    call batcheig_gpu_geam(identity, h, s, beta=cmplx(overlap, 0, dp))
    call batcheig_gpu_geam(h, c=h, alpha=cmplx(hopping, 0, dp))
    call batcheig_gpu_free(identity)
  end subroutine

  ! Rotates the trial vectors x into Ritz vectors.
  subroutine rayleigh_ritz(h, s, x, energies, device)
    complex(dp), intent(in), dimension(:, :, :) :: h, s
    complex(dp), intent(inout) :: x(:, :, :)
    real(dp), intent(out) :: energies(:, :)
    integer, intent(out) :: device(:)
    complex(dp), pointer, dimension(:, :, :) :: work, h_small, s_small, z

    call batcheig_gpu_allocate(work, shape(x))
    call batcheig_gpu_allocate(h_small, [bands, bands, nk])
    call batcheig_gpu_allocate(s_small, [bands, bands, nk])
    call batcheig_gpu_allocate(z, [bands, bands, nk])

    call batcheig_gpu_gemm(h, x, work)
    call batcheig_gpu_gemm(x, work, h_small, transa='C')
    call batcheig_gpu_gemm(s, x, work)
    call batcheig_gpu_gemm(x, work, s_small, transa='C')
    call batcheig_solve(h_small, s_small, energies, z, device=device)
    call batcheig_gpu_gemm(x, z, work)
    call batcheig_gpu_copy(x, work)

    call batcheig_gpu_free(work)
    call batcheig_gpu_free(h_small)
    call batcheig_gpu_free(s_small)
    call batcheig_gpu_free(z)
  end subroutine

  ! The Frobenius norm of H X - S X (X^H H X), over all k-points. It vanishes for S-orthonormal eigenvectors.
  real(dp) function residual_norm(h, s, x)
    complex(dp), intent(in), dimension(:, :, :) :: h, s, x
    complex(dp), parameter :: one = 1
    complex(dp), pointer, dimension(:, :, :) :: r, sx, projected
    complex(dp) :: squares

    call batcheig_gpu_allocate(r, shape(x))
    call batcheig_gpu_allocate(sx, shape(x))
    call batcheig_gpu_allocate(projected, [bands, bands, nk])

    call batcheig_gpu_gemm(h, x, r)
    call batcheig_gpu_gemm(s, x, sx)
    call batcheig_gpu_gemm(x, r, projected, transa='C')
    call batcheig_gpu_gemm(sx, projected, r, alpha=-one, beta=one)
    call batcheig_gpu_dot(r, r, squares)
    residual_norm = sqrt(real(squares))

    call batcheig_gpu_free(r)
    call batcheig_gpu_free(sx)
    call batcheig_gpu_free(projected)
  end function
end program
