! Arrays inside the data regions of OpenACC and OpenMP, as docs/fortran.md passes them. Unless libgomp has a GPU and its
! nvptx plugin, both leave the arrays on the host. The output says which it was.
program offload_test
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc, c_ptr
  use batcheig
  use support
  implicit none

  integer, parameter :: n = 10, bands = 4, nk = 3
  complex(dp), target :: h(n, n, nk), s(n, n, nk), psi(n, bands, nk)
  real(dp), target :: e(bands, nk)
  type(c_ptr) :: on_host
  integer :: info(nk), k

  on_host = c_loc(h)
  do k = 1, nk
    call make_problem(h(:, :, k), s(:, :, k), k, .true.)
  end do

  e = 0
  !$acc data copyin(h, s) copyout(e, psi)
  !$acc host_data use_device(h, s, e, psi)
  call say_where('OpenACC', c_loc(h))
  call batcheig_solve(h, s, e, psi, info, iu=bands)
  !$acc end host_data
  !$acc end data
  call expect_solved(nk, 'OpenACC')

  e = 0
  !$omp target data map(to: h, s) map(from: e, psi)
  !$omp target data use_device_addr(h, s, e, psi)
  call say_where('OpenMP', c_loc(h))
  call batcheig_solve(h, s, e, psi, info, iu=bands)
  !$omp end target data
  !$omp end target data
  call expect_solved(nk, 'OpenMP')

  e = 0
  !$acc data copyin(h, s) copyout(e, psi)
  !$acc host_data use_device(h, s, e, psi)
  call batcheig_zhegvdx(n, c_loc(h), n, c_loc(s), n, c_loc(psi), n, 1, bands, c_loc(e), info=info(1))
  !$acc end host_data
  !$acc end data
  call expect_solved(1, 'addresses from OpenACC')
  call finish()

contains

  subroutine say_where(source, address)
    character(*), intent(in) :: source
    type(c_ptr), intent(in) :: address
    print '(3a)', source, ' has the arrays on the ', trim(merge('host  ', 'device', c_associated(address, on_host)))
  end subroutine

  subroutine expect_solved(problems, source)
    integer, intent(in) :: problems
    character(*), intent(in) :: source
    call expect(all([(solves(h(:, :, k), s(:, :, k), k, 1, e(:, k), psi(:, :, k), epsilon(e)), k=1, problems)]) .and. &
      all(info == 0), source)
  end subroutine
end program
