! Jobs, verification and reports, which release 0.2.0 added.
program job_caller
  use, intrinsic :: iso_fortran_env, only: real64
  use batcheig
  implicit none
  real(real64), target :: a(2, 2, 2), b(2, 2, 2), z(2, 2, 2), w(2, 2)
  type(batcheig_solver) :: solver
  type(batcheig_job) :: job
  type(batcheig_report) :: report
  integer :: info(2)

  a = reshape([2, -1, -1, 2, 2, -1, -1, 2], shape(a))
  b = reshape([4, 1, 1, 4, 1, 2, 2, 1], shape(b))
  call batcheig_solver_create(solver, backend=BATCHEIG_BACKEND_CPU)
  call batcheig_submit(job, a, b, w, z, verify=.true., solver=solver)
  do while (.not. batcheig_job_ended(job, 0.1_real64))
  end do
  if (batcheig_job_progress(job) /= 2) error stop "the progress"
  call batcheig_job_wait(job, info, report=report)

  if (any(info /= [BATCHEIG_STATUS_OK, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE])) error stop "the statuses"
  if (.not. all(abs(w(:, 1) - [0.2_real64, 1.0_real64]) < 1e-14_real64)) error stop "the eigenvalues"
  if (.not. (report%residual(1) < 5 .and. report%orthogonality(1) < 30)) error stop "the verification"
  if (report%minor(2) /= 2 .or. report%loads(1)%device /= -1) error stop "the report"
  if (batcheig_status_name(info(2)) /= "not_positive_definite") error stop "the name of the status"

  call batcheig_submit(job, a, b, w, z, solver=solver)
  call batcheig_job_cancel(job)
  call batcheig_job_destroy(job)
  call batcheig_release_workspace(solver)
  call batcheig_solver_destroy(solver)
end program
