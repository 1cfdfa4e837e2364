! Addresses that another GPU layer has allocated, on the emulated GPU.
program emulated_test
  use, intrinsic :: iso_c_binding
  use batcheig
  use support
  implicit none

  interface
    type(c_ptr) function batcheig_emulated_allocate(device, bytes) bind(C)
      import
      integer(c_int), value :: device
      integer(c_size_t), value :: bytes
    end function

    subroutine batcheig_emulated_set_broken(devices) bind(C)
      import
      integer(c_int), value :: devices
    end subroutine
  end interface

  integer, parameter :: ld = 12, n = 10, bands = 4, nk = 2
  complex(dp), pointer :: h(:, :, :), s(:, :, :), psi(:, :, :), too_long(:, :, :)
  real(dp), pointer :: e(:, :)
  complex(dp) :: z_h(n, bands)
  real(dp) :: w_h(bands), e_h(bands, nk)
  type(batcheig_job) :: job
  type(batcheig_report) :: report
  type(batcheig_gpu_info), allocatable :: gpus(:)
  character(200) :: errmsg, cause
  integer :: device(nk), stat, k

  call c_f_pointer(device_memory(2*ld*n*nk), h, [ld, n, nk])
  call c_f_pointer(device_memory(2*ld*n*nk), s, [ld, n, nk])
  call c_f_pointer(device_memory(2*ld*bands*nk), psi, [ld, bands, nk])
  call c_f_pointer(device_memory(bands*nk), e, [bands, nk])
  do k = 1, nk
    call make_problem(h(:n, :, k), s(:n, :, k), k, .true.)
  end do

  call batcheig_solve(h(:n, :, :), s(:n, :, :), e, psi, iu=bands, device=device)
  call expect(all(device == 0), 'device arrays are solved on their GPU')
  call expect(all([(solves(h(:n, :, k), s(:n, :, k), k, 1, e(:, k), psi(:n, :, k), epsilon(e)), k=1, nk)]), 'stacks')

  call batcheig_solve(h(:n, :, :), s(:n, :, :), e_h, psi, il=2, iu=1 + bands)
  call expect(solves(h(:n, :, 2), s(:n, :, 2), 2, 2, e_h(:, 2), psi(:n, :, 2), epsilon(e)), 'eigenvalues on the host')

  call batcheig_get_gpus(gpus)
  call expect(size(gpus) == 1 .and. gpus(1)%ordinal == 0 .and. gpus(1)%memory_bytes == 2**30 .and. &
    gpus(1)%name == 'Emulated GPU', 'the GPU is described: '//gpus(1)%name)

  call batcheig_submit(job, h(:n, :, :), s(:n, :, :), e, psi, iu=bands, verify=.true.)
  call batcheig_job_wait(job, report=report)
  call expect(all([(solves(h(:n, :, k), s(:n, :, k), k, 1, e(:, k), psi(:n, :, k), epsilon(e)), k=1, nk)]), 'a job')
  call expect(all(report%backend == BATCHEIG_BACKEND_CUDA) .and. all(report%residual < 5) .and. &
    all(report%loads%device == [0, -1]) .and. all(report%loads%problems == [nk, 0]), 'it is verified on the GPU')

  call batcheig_zhegvdx(n, c_loc(h), ld, c_loc(s), ld, c_loc(psi), ld, 3, 2 + bands, c_loc(e), z_h, n, w_h, stat)
  call expect(stat == 0 .and. solves(h(:n, :, 1), s(:n, :, 1), 1, 3, w_h, z_h, epsilon(e)), 'a single problem')

  call c_f_pointer(c_loc(h), too_long, [ld, 2*n - 1, nk])
  call batcheig_solve(too_long, s, e, psi, n=[n, n], iu=bands, stat=stat, errmsg=errmsg)
  call expect_refusal(stat, errmsg, 'problem 2: a.data runs past the end of its device allocation')

  call batcheig_emulated_set_broken(1)
  call batcheig_solve(h(:n, :, :), s(:n, :, :), e, psi, iu=bands, stat=stat, errmsg=errmsg, cause=cause)
  call expect(cause == 'an injected failure' .and. index(errmsg, '(an injected failure)') > 0, 'the text of a failure')
  call batcheig_solve(h(:n, :, :), s(:n, :, :), e, psi, iu=bands, report=report)
  call expect(all(report%loads%lost .eqv. [.true., .false.]) .and. report%cause /= '', 'a GPU that is lost')
  call finish()

contains

  type(c_ptr) function device_memory(reals)
    integer, intent(in) :: reals
    device_memory = batcheig_emulated_allocate(0, reals*c_sizeof(0.0_dp))
  end function
end program
