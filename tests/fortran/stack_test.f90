! Arrays of equal sizes cost the host no memory for each problem.
program stack_test
  use batcheig
  use support
  implicit none

  integer, parameter :: nk = 2000000
  real, allocatable :: h(:, :, :), e(:, :)
  real :: s(2, 2, 1)
  type(batcheig_solver) :: cpu
  integer :: before

  allocate (h(2, 2, nk), source=1.0)
  allocate (e(1, nk), source=0.0)
  s = reshape([2, 0, 0, 2], shape(s))
  call batcheig_solver_create(cpu, backend=BATCHEIG_BACKEND_CPU, threads=2)
  call batcheig_solve(h(:, :, :99), s, e(:, :99), il=2, solver=cpu)
  before = peak_kilobytes()
  call batcheig_solve(h, s, e, il=2, solver=cpu)
  call expect(peak_kilobytes() - before < 2*nk/1000, 'less than two bytes for each problem')
  call expect(all(abs(e - 1) < 1e-5), 'every problem is solved')
  call batcheig_solver_destroy(cpu)
  call finish()

contains

  integer function peak_kilobytes()
    character(80) :: line
    integer :: file

    open (newunit=file, file='/proc/self/status', action='read')
    line = ''
    do while (line(:6) /= 'VmHWM:')
      read (file, '(a)') line
    end do
    close (file)
    read (line(8:), *) peak_kilobytes
  end function
end program
