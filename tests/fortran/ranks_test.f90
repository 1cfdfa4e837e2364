! On two ranks, of which the first has all the k-points.
program ranks_test
  use mpi_f08
  use batcheig
  use support
  implicit none

  integer, parameter :: n = 24, bands = 5
  complex(dp), allocatable :: h(:, :, :), s(:, :, :), psi(:, :, :)
  real(dp), allocatable :: e(:, :)
  integer, allocatable :: info(:)
  type(batcheig_solver) :: solver
  character(200) :: errmsg
  integer :: me, nk, stat, k

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  nk = merge(6, 0, me == 0)
  allocate (h(n, n, nk), s(n, n, nk), psi(n, bands, nk), e(bands, nk), info(nk))
  do k = 1, nk
    call make_problem(h(:, :, k), s(:, :, k), k, .true.)
  end do

  call batcheig_solve(h, s, e, psi, info, iu=bands + 1, comm=MPI_COMM_WORLD%MPI_VAL, stat=stat, errmsg=errmsg)
  call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, 'rank 0') > 0 .and. &
    index(errmsg, 'problem 1: w has room for 5 eigenvalues') > 0, 'every rank hears of a misuse: '//errmsg)

  e = 0
  call batcheig_solve(h, s, e, psi, info, iu=bands, comm=MPI_COMM_WORLD%MPI_VAL)
  call expect_solved('a rank may have no problems')

  e = 0
  call batcheig_solver_create(solver, comm=MPI_COMM_WORLD%MPI_VAL)
  call batcheig_solve(h, s, e, psi, info, iu=bands, solver=solver, comm=MPI_COMM_WORLD%MPI_VAL)
  call batcheig_solver_destroy(solver)
  call expect_solved('a solver that is placed among the ranks')

  call MPI_Finalize()
  call finish()

contains

  subroutine expect_solved(behaviour)
    character(*), intent(in) :: behaviour
    call expect(all([(solves(h(:, :, k), s(:, :, k), k, 1, e(:, k), psi(:, :, k), epsilon(e)), k=1, nk)]) .and. &
      all(info == 0), behaviour)
  end subroutine
end program
