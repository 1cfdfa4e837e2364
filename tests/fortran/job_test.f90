! Jobs that are still running when the program goes on.
program job_test
  use batcheig
  use support
  implicit none

  type(batcheig_solver) :: solver
  type(batcheig_job) :: job

  call batcheig_solver_create(solver, backend=BATCHEIG_BACKEND_CPU, threads=1)
  call writes_local_arrays()
  call takes_no_copy_of_a_component()
  call cancels()
  call outlives_its_solver()
  call finish()

contains

  subroutine writes_local_arrays()
    real(dp), target :: a(1, 1, 1), w(1, 1)
    real(dp), allocatable, target :: unallocated(:, :, :)

    a = 3
    w = 0
    call batcheig_submit(job, a, unallocated, w, solver=solver)
    call batcheig_job_wait(job)
    call expect(abs(w(1, 1) - 3) < 1e-14_dp, 'the caller sees what the job wrote')
  end subroutine

  subroutine takes_no_copy_of_a_component()
    type :: cell
      real(dp) :: x = 1, y = 2
    end type
    type(cell), target :: cells(2, 2, 1)
    complex(dp), target :: h(2, 2, 1)
    real(dp), target :: w(2, 1)
    character(200) :: errmsg
    integer :: stat

    h = 1
    call batcheig_submit(job, cells%y, w=w, stat=stat, errmsg=errmsg)
    call expect_refusal(stat, errmsg, 'problem 1: a is not contiguous in its first dimension')
    call batcheig_job_destroy(job)
    call batcheig_submit(job, h%re, w=w, stat=stat, errmsg=errmsg)
    call expect_refusal(stat, errmsg, 'problem 1: a is not contiguous in its first dimension')
    call batcheig_job_destroy(job)
  end subroutine

  ! A job can end before it is cancelled, so this tries until one has not.
  subroutine cancels()
    integer, parameter :: n = 100, nk = 200
    real(dp), allocatable, target :: a(:, :, :), w(:, :)
    integer :: info(nk), attempt, progress
    logical :: ended

    allocate (a(n, n, nk), w(n, nk))
    call random_number(a)
    do attempt = 1, 100
      call batcheig_submit(job, a, w=w, solver=solver)
      ended = batcheig_job_ended(job)
      progress = batcheig_job_progress(job)
      call batcheig_job_cancel(job)
      call batcheig_job_wait(job, info)
      if (any(info /= 0)) exit
    end do
    call expect(any(info /= 0) .and. all(info == 0 .or. info == BATCHEIG_STATUS_CANCELLED), 'problems are cancelled')
    call expect(.not. ended .and. progress <= count(info == 0), 'until then, the job had not ended')

    call batcheig_submit(job, a, w=w, solver=solver)
    call batcheig_job_destroy(job)
    deallocate (a, w)
    call batcheig_job_cancel(job)
    call expect(batcheig_job_ended(job), 'a job that is destroyed has ended')
  end subroutine

  subroutine outlives_its_solver()
    real(dp), target :: a(1, 1, 1), w(1, 1)

    a = 5
    call batcheig_submit(job, a, w=w, solver=solver)
    call batcheig_solver_destroy(solver)
    call batcheig_job_wait(job)
    call expect(abs(w(1, 1) - 5) < 1e-14_dp, 'a job outlives its solver')
  end subroutine
end program
