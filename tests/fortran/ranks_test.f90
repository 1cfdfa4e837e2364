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
  type(batcheig_report) :: report
  type(batcheig_problem) :: no_problems(0)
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

  call moves_problems_as_told()
  call gathers_values()
  call tells_the_placement()

  call batcheig_solve(no_problems, verify=.true., comm=MPI_COMM_WORLD%MPI_VAL, stat=stat)
  call expect(stat == BATCHEIG_SUCCESS, 'a rank without problems may ask for verification')

  call MPI_Finalize()
  call finish()

contains

  subroutine solve_with(options)
    type(batcheig_mpi_options), intent(in) :: options
    e = 0
    call batcheig_solve(h, s, e, psi, info, iu=bands, verify=.true., comm=MPI_COMM_WORLD%MPI_VAL, mpi_options=options, &
      report=report, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine moves_problems_as_told()
    call solve_with(batcheig_mpi_options(BATCHEIG_TRANSPORT_MPI, BATCHEIG_BALANCE_ALWAYS, 1e9_dp, 2**20))
    call expect_solved('problems that have moved')
    call expect(report%transport == BATCHEIG_TRANSPORT_MPI .and. report%sent == count(report%solved_by == 1) .and. &
      merge(report%sent, report%received, me == 0) > 0 .and. report%bytes_sent > 0, 'the report follows them')
    call expect(all(report%residual < 5), 'they are verified')

    call solve_with(batcheig_mpi_options(balance=BATCHEIG_BALANCE_NEVER))
    call expect(stat == 0 .and. all(report%solved_by == 0) .and. report%received == 0, 'problems that stay')
    call solve_with(batcheig_mpi_options(bandwidth=-me))
    call expect(index(errmsg, 'rank 1: option bandwidth') == 1, 'options are checked: '//errmsg)
    call solve_with(batcheig_mpi_options(transport=me))
    call expect(index(errmsg, 'rank 1: transport') == 1, 'and compared: '//errmsg)
  end subroutine

  ! In single precision, which a rank without problems must not forget.
  subroutine gathers_values()
    use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
    real :: a(1, 1, nk), b(1, 1, nk), w(1, nk), all_w(3, 6)

    a(1, 1, :) = [(k, k=1, nk)]
    b(1, 1, :) = [(merge(-1, 1, k == 6), k=1, nk)]
    all_w = 7
    call batcheig_solve(a, b, w, info=info, comm=MPI_COMM_WORLD%MPI_VAL, all_w=all_w(:2, :))
    call expect(all(abs(all_w(1, :5) - [1, 2, 3, 4, 5]) < 1e-5), 'every rank gets all eigenvalues')
    call expect(all(ieee_is_nan([all_w(1, 6), all_w(2, :)])) .and. all(abs(all_w(3, :) - 7) <= 0), &
      'NaN fills the rest of the section')
    call batcheig_solve(a, b, w, info=info, comm=MPI_COMM_WORLD%MPI_VAL, all_w=all_w(:, :5), stat=stat, errmsg=errmsg)
    call expect_refusal(stat, errmsg, 'all_w is 3 x 5: rank 0: count is 5, but the ranks have 6 problems')
  end subroutine

  subroutine tells_the_placement()
    type(batcheig_gpu_info), allocatable :: gpus(:)
    integer, allocatable :: devices(:)
    integer :: threads

    call batcheig_get_gpus(gpus)
    call batcheig_get_placement(MPI_COMM_WORLD%MPI_VAL, devices, threads)
    call expect(threads >= 1 .and. (size(devices) > 0 .eqv. size(gpus) > 0) .and. &
      all([(any(devices(k) == gpus%ordinal), k=1, size(devices))]), 'a rank has threads, and GPUs if any exist')
  end subroutine

  subroutine expect_solved(behaviour)
    character(*), intent(in) :: behaviour
    call expect(all([(solves(h(:, :, k), s(:, :, k), k, 1, e(:, k), psi(:, :, k), epsilon(e)), k=1, nk)]) .and. &
      all(info == 0), behaviour)
  end subroutine
end program
