implicit none (type, external)
external :: add_density, build, extend_basis, give_up, update, zhegvx
integer, parameter :: nk = 4, ld = 10, bands = 3, lwork = 100
complex(8) :: h(ld, ld, nk), s(ld, ld, nk), psi(ld, bands, nk), z(ld, bands, nk), work(lwork)
real(8) :: e(bands, nk), vl, vu, abstol, rwork(7 * ld)
integer :: k, n(nk), basis_size(nk), info(nk), found, iwork(5 * ld), ifail(ld)
logical :: converged(nk)
