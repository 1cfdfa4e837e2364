! Compiles only if ARGUMENT is sure to outlive the call.
program submit_argument
  use batcheig
  implicit none
  real, target :: h(2, 2, 4), e(2, 2)
  real :: plain(2, 2, 2)
  type(batcheig_job) :: job

  call batcheig_submit(job, ARGUMENT, w=e)
end program
