! Arrays inside the data regions of OpenACC and OpenMP, as docs/fortran.md passes them. Unless libgomp has a GPU and its
! nvptx plugin, or data_regions.c takes its place, both leave the arrays on the host. The output says which it was.
module regions
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc, c_ptr
  use batcheig
  use support, only: dp
  implicit none

  integer, parameter :: ld = 12, n = 10, bands = 4, nk = 3

contains

  subroutine solve_in_openacc(h, s, e, psi, info)
    complex(dp), intent(in), target :: h(:, :, :), s(:, :, :)
    real(dp), intent(out) :: e(:, :)
    complex(dp), intent(out) :: psi(:, :, :)
    integer, intent(out) :: info(:)
    type(c_ptr) :: on_host

    on_host = c_loc(h)
    !$acc data copyin(h, s) copyout(e, psi)
    !$acc host_data use_device(h, s, e, psi)
    call say_where('OpenACC', c_loc(h), on_host)
    call batcheig_solve(h(:n, :, :), s(:n, :, :), e, psi, info, iu=bands)
    !$acc end host_data
    !$acc end data
  end subroutine

  subroutine solve_in_openmp(h, s, e, psi, info)
    complex(dp), intent(in), target :: h(:, :, :), s(:, :, :)
    real(dp), intent(out) :: e(:, :)
    complex(dp), intent(out) :: psi(:, :, :)
    integer, intent(out) :: info(:)
    type(c_ptr) :: on_host

    on_host = c_loc(h)
    !$omp target data map(to: h, s) map(from: e, psi)
    !$omp target data use_device_addr(h, s, e, psi)
    call say_where('OpenMP', c_loc(h), on_host)
    call batcheig_solve(h(:n, :, :), s(:n, :, :), e, psi, info, iu=bands)
    !$omp end target data
    !$omp end target data
  end subroutine

  subroutine solve_at_addresses(h, s, e, psi, info)
    complex(dp), intent(in), target :: h(ld, n), s(ld, n)
    real(dp), intent(out), target :: e(bands)
    complex(dp), intent(out), target :: psi(n, bands)
    integer, intent(out) :: info

    !$acc data copyin(h, s) copyout(e, psi)
    !$acc host_data use_device(h, s, e, psi)
    call batcheig_zhegvdx(n, c_loc(h), ld, c_loc(s), ld, c_loc(psi), n, 1, bands, c_loc(e), info=info)
    !$acc end host_data
    !$acc end data
  end subroutine

  subroutine say_where(source, address, on_host)
    character(*), intent(in) :: source
    type(c_ptr), intent(in) :: address, on_host
    print '(3a)', source, ' has the arrays on the ', trim(merge('host  ', 'device', c_associated(address, on_host)))
  end subroutine
end module

program offload_test
  use batcheig_gpu, only: batcheig_gpu_select
  use regions
  use support
  implicit none

  complex(dp) :: h(ld, n, nk), s(ld, n, nk), psi(n, bands, nk)
  real(dp) :: e(bands, nk)
  integer :: info(nk), k

  call batcheig_gpu_select(0)
  do k = 1, nk
    call make_problem(h(:n, :, k), s(:n, :, k), k, .true.)
  end do

  call solve_in_openacc(h, s, e, psi, info)
  call expect_solved(nk, 'OpenACC')
  call solve_in_openmp(h, s, e, psi, info)
  call expect_solved(nk, 'OpenMP')
  call solve_at_addresses(h, s, e, psi, info(1))
  call expect_solved(1, 'addresses from OpenACC')
  call finish()

contains

  subroutine expect_solved(problems, source)
    integer, intent(in) :: problems
    character(*), intent(in) :: source

    call expect(all([(solves(h(:n, :, k), s(:n, :, k), k, 1, e(:, k), psi(:, :, k), epsilon(e)), k=1, problems)]) &
      .and. all(info == 0), source)
    e = 0
  end subroutine
end program
