! The pi orbitals of a supercell of graphene, with hopping and overlap between nearest neighbours.
! Wave vectors are in units of the primitive cell's reciprocal vectors.
module lattice
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: dp, orbitals, bands, hopping, overlap, bonds, trial_vectors, exact_energies

  integer, parameter :: cells = 6                ! Along each side of the supercell.
  integer, parameter :: orbitals = 2*cells**2
  real(dp), parameter :: hopping = -3.033_dp     ! eV
  real(dp), parameter :: overlap = 0.129_dp
  real(dp), parameter :: pi = acos(-1.0_dp)

  ! The cells of the three B atoms around the A atom of cell (0, 0).
  integer, parameter :: neighbours(2, 3) = reshape([0, 0, -1, 0, 0, -1], [2, 3])

  ! The trial space holds k and these three of the wave vectors that the supercell folds onto it.
  real(dp), parameter :: folds(2, 4) = reshape([0, 0, 1, 0, 0, 1, 1, 1], [2, 4])/real(cells, dp)
  integer, parameter :: bands = 2*size(folds, 2)

contains

  ! The sum F(k) over bonds, of which H = hopping F and S = 1 + overlap F.
  function bonds(k) result(f)
    real(dp), intent(in) :: k(2)
    complex(dp) :: f(orbitals, orbitals)
    integer :: x, y, i

    f = 0
    do concurrent(x=0:cells - 1, y=0:cells - 1, i=1:3)
      f(site([x, y], 1), site([x, y] + neighbours(:, i), 2)) = phase(k, neighbours(:, i))
    end do
    f = f + conjg(transpose(f))
  end function

  ! Plane waves on each sublattice span an invariant subspace. They are mixed, so that no vector is a band.
  function trial_vectors(k) result(trial)
    real(dp), intent(in) :: k(2)
    complex(dp) :: trial(orbitals, bands), waves(orbitals, bands), mixing(bands, bands)
    integer :: x, y, atom, i, j

    waves = 0
    do concurrent(x=0:cells - 1, y=0:cells - 1, atom=1:2, i=1:size(folds, 2))
      waves(site([x, y], atom), 2*(i - 1) + atom) = phase(folds(:, i), [x, y])/cells
    end do
    do concurrent(i=1:bands, j=1:bands)
      mixing(i, j) = merge(1, 0, i == j) + phase(k, [i, j**2])/(2*bands)
    end do
    trial = matmul(waves, mixing)
  end function

  ! E = +-hopping |f| / (1 +- overlap |f|) at each folded wave vector, ascending.
  function exact_energies(k) result(energies)
    real(dp), intent(in) :: k(2)
    real(dp) :: energies(bands), f(size(folds, 2))
    integer :: i, j

    f = [(abs(sum([(phase(k + folds(:, i), neighbours(:, j)), j=1, 3)])), i=1, size(f))]
    energies = hopping*[f, -f]/(1 + overlap*[f, -f])
    do i = 1, bands - 1
      j = i - 1 + minloc(energies(i:), dim=1)
      if (j /= i) energies([i, j]) = energies([j, i])
    end do
  end function

  pure integer function site(cell, atom)
    integer, intent(in) :: cell(2), atom
    site = atom + 2*(modulo(cell(1), cells) + cells*modulo(cell(2), cells))
  end function

  pure complex(dp) function phase(k, cell)
    real(dp), intent(in) :: k(2)
    integer, intent(in) :: cell(2)
    phase = exp(cmplx(0, 2*pi*sum(k*cell), dp))
  end function
end module
