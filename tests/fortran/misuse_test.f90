! What is refused, and with which words.
program misuse_test
  use, intrinsic :: iso_c_binding
  use batcheig
  use batcheig_gpu
  use support
  implicit none

  real(dp), target :: h(6, 6, 3) = 1, s(6, 6, 3) = 1, psi(6, 6, 3) = 0, e(6, 3) = 0
  type(batcheig_job) :: job
  character(200) :: errmsg
  integer :: stat

  if (command_argument_count() > 0) then
    call get_command_argument(1, errmsg)
    if (errmsg == 'unseen_misuse') call batcheig_solve(h, s, e, psi, iu=7)
    if (errmsg == 'unseen_failure') call batcheig_solve(h, s, e, psi)
    if (errmsg == 'unseen_in_job') call batcheig_submit(job, h, s, e, psi)
    if (errmsg == 'unseen_in_job') call batcheig_job_wait(job)
    stop
  end if

  call refuses_shapes()
  call refuses_selections()
  call refuses_sections()
  call refuses_lists()
  call refuses_single_problems()
  call refuses_factors()
  call refuses_to_enqueue()
  call refuses_requests()
  call expect(all(abs([psi, e]) <= 0) .and. all(abs([h, s] - 1) <= 0), 'a refused call writes nothing')
  call refuses_options()
  call refuses_jobs()
  call refuses_to_copy_factors()
  call names_causes()
  call keeps_the_sizes_of_types()
  call never_touches_an_array()
  call refuses_allocations()
  call refuses_operands()
  call finish()

contains

  subroutine refused(expected)
    character(*), intent(in) :: expected
    call expect_refusal(stat, errmsg, expected)
  end subroutine

  subroutine refuses_shapes()
    integer :: info(3)

    call batcheig_solve(h(:, :5, :), s, e, psi, info, stat=stat, errmsg=errmsg)
    call refused('problem 1: a is 6 x 5: give its order as n')
    call expect(all(info == -1), 'info is -1 after a refusal')
    call batcheig_solve(h(:5, :5, :), s, e, psi, stat=stat, errmsg=errmsg)
    call refused('problem 1: b is 6 x 6, but a is 5 x 5: give the order as n')
    call batcheig_solve(h, s(:, :, :2), e, psi, stat=stat, errmsg=errmsg)
    call refused('b has 2 matrices, but a has 3')
    call batcheig_solve(h, s, e(:, :1), psi, stat=stat, errmsg=errmsg)
    call refused('w has 1 columns, but a has 3 matrices')
    call batcheig_solve(h, s, e, psi(:, :, :1), stat=stat, errmsg=errmsg)
    call refused('z has 1 matrices, but a has 3')
    call batcheig_solve(h, s, e, psi, info(:2), stat=stat, errmsg=errmsg)
    call refused('info has 2 entries, but there are 3 problems')
    call batcheig_solve(h, s, e, psi, n=[6, 6], stat=stat, errmsg=errmsg)
    call refused('n has 2 entries, but there are 3 problems')
    call batcheig_solve(h, s, e, psi, m=[1, 1, 1, 1], stat=stat, errmsg=errmsg)
    call refused('m has 4 entries, but there are 3 problems')
    call batcheig_solve(h, s, e, psi, n=[6, -1, 6], stat=stat, errmsg=errmsg)
    call refused('problem 2: n is -1, but must not be negative')
    call batcheig_solve(h(:4, :, :), s, e, psi, n=[4, 4, 5], stat=stat, errmsg=errmsg)
    call refused('problem 3: a is 4 x 6, but must hold 5 x 5')
    call batcheig_solve(h, s(:, :4, :), e, psi, n=[4, 5, 4], stat=stat, errmsg=errmsg)
    call refused('problem 2: b is 6 x 4, but must hold 5 x 5')
    call batcheig_solve(h, s, e(:2, :), psi, m=[2, 3, 2], stat=stat, errmsg=errmsg)
    call refused('problem 2: w has room for 2 eigenvalues, but 3 are asked for')
    call batcheig_solve(h, s, e, psi(:, :2, :), iu=3, stat=stat, errmsg=errmsg)
    call refused('problem 1: z is 6 x 2, but must hold 6 x 3')
    call batcheig_solve(h(:, :, :0), s(:, :, :0), e(:, :0), psi(:, :, :0), info(:0), stat=stat)
    call expect(stat == BATCHEIG_SUCCESS, 'a batch may be empty')
  end subroutine

  subroutine refuses_selections()
    call batcheig_solve(h, s, e, psi, n=[6, 6, 2], m=[3, 3, 3], stat=stat, errmsg=errmsg)
    call refused('problem 3: m is 3, but must be from 0 to n = 2')
    call batcheig_solve(h, s, e, psi, il=0, iu=2, stat=stat, errmsg=errmsg)
    call refused('problem 1: il:iu is 0:2, which is no range within 1:6')
    call batcheig_solve(h, s, e, psi, il=4, iu=2, stat=stat, errmsg=errmsg)
    call refused('problem 1: il:iu is 4:2, which is no range within 1:6')
    call batcheig_solve(h, s, e, psi, m=[1, 1, 1], il=2, stat=stat, errmsg=errmsg)
    call refused('problem 1: pairs are selected by m, or by il and iu, or by vl and vu, but not by two of these')
    call batcheig_solve(h, s, e, psi, vu=1.0_dp, stat=stat, errmsg=errmsg)
    call refused('problem 1: vl and vu must be given together')
    call batcheig_solve(h, s, e, psi, vl=2.0_dp, vu=1.0_dp, stat=stat, errmsg=errmsg)
    call refused('problem 1: vl must be less than vu')
    call batcheig_solve(h, s, e, psi, uplo='A', stat=stat, errmsg=errmsg)
    call refused("problem 1: uplo must be 'L' or 'U'")
    call batcheig_solve(h, s, e, psi, itype=4, stat=stat, errmsg=errmsg)
    call refused('itype is 4, but must be 1, 2 or 3')
  end subroutine

  subroutine refuses_sections()
    call batcheig_solve(h(::2, ::2, :), w=e, stat=stat, errmsg=errmsg)
    call refused('problem 1: a is not contiguous in its first dimension')
    call batcheig_solve(h, s(6:1:-1, :, :), e, psi, stat=stat, errmsg=errmsg)
    call refused('b is not contiguous in its first dimension')
    call batcheig_solve(h, s, e(::2, :), psi, iu=3, stat=stat, errmsg=errmsg)
    call refused('problem 1: w is not contiguous in its first dimension')
    call batcheig_solve(h, s, e, psi(:, 6:1:-1, :), stat=stat, errmsg=errmsg)
    call refused('z has its columns in reverse order')
    call batcheig_solve(h, s, e, h, stat=stat, errmsg=errmsg)
    call refused('z overlaps a')
    call batcheig_solve(h(:, :, :2), s(:, :, :2), e(:, :2), s(:, :, 2:), stat=stat, errmsg=errmsg)
    call refused('z overlaps b')
    call batcheig_solve(h(:3, :3, :), w=e, z=h(3:5, 3:5, :), stat=stat, errmsg=errmsg)
    call refused('z overlaps a')
    call batcheig_solve(h, s, psi(:, 2, :), psi, stat=stat, errmsg=errmsg)
    call refused('problem 1: w overlaps z')
  end subroutine

  subroutine refuses_lists()
    type(batcheig_problem) :: problems(2)
    real(c_float), target :: single(2, 2) = 0, single_e(2)
    real(dp), pointer :: nowhere(:, :) => null()

    problems(1) = batcheig_problem(h(:, :, 1), w=e(:, 1))
    problems(2) = batcheig_problem(single, w=single_e)
    call batcheig_solve(problems, stat=stat, errmsg=errmsg)
    call refused('problem 2: its type or kind differs from that of the first')
    problems(2) = batcheig_problem(h(:, :, 2), w=e(:, 2), z=psi(:, :, 2))
    call batcheig_solve(problems, stat=stat, errmsg=errmsg)
    call refused('problem 2: z must be in all problems or in none')
    problems(2) = batcheig_problem(nowhere, w=e(:, 2))
    call batcheig_solve(problems, stat=stat, errmsg=errmsg)
    call refused('problem 2: a is not associated')
    problems(2) = batcheig_problem(h(1, :3, :), w=e(:, 2))
    call batcheig_solve(problems, stat=stat, errmsg=errmsg)
    call refused('problem 2: a is not contiguous in its first dimension')
  end subroutine

  subroutine refuses_single_problems()
    real(dp) :: z_h(5, 6)
    integer :: info

    call batcheig_dsygvdx(6, c_loc(h), 6, c_null_ptr, 6, c_loc(psi), 6, 1, 6, c_loc(e), info=info, errmsg=errmsg)
    call expect(info == -1 .and. errmsg == 'problem 1: b is a null address', errmsg)
    call batcheig_dsygvdx(6, c_loc(h), 5, c_loc(s), 6, c_loc(psi), 6, 1, 6, c_loc(e), info=info, errmsg=errmsg)
    call expect(info == -1 .and. errmsg == 'problem 1: a is 5 x 6, but must hold 6 x 6', errmsg)
    call batcheig_dsygvdx(6, c_loc(h), 6, c_loc(s), 6, c_loc(psi), 6, 1, 6, c_loc(e), z_h, 5, info=info, errmsg=errmsg)
    call expect(info == -1 .and. errmsg == 'z_h is 5 x 6, but must hold 6 x 6', errmsg)
  end subroutine

  subroutine refuses_factors()
    type(batcheig_factor) :: factors(3)
    integer :: info(3)

    call batcheig_factorise(s, factors(:2), stat=stat, errmsg=errmsg)
    call refused('factors has 2 entries, but there are 3 problems')
    call batcheig_factorise(s(:, :5, :), factors, stat=stat, errmsg=errmsg)
    call refused('b is 6 x 5: give its order as n')
    call batcheig_factorise(s, factors, n=[1, 7, 1], stat=stat, errmsg=errmsg)
    call refused('problem 2: n is 7, but b is 6 x 6')

    call batcheig_factorise(s, factors, info, n=[1, 2, 1])
    call expect(all(info == [0, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE, 0]), 'a B without a factor fails alone')
    call batcheig_solve(h, w=e, n=[1, 2, 1], factors=factors, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, 'problem 2: factor is empty') == 1, errmsg)
    call batcheig_solve(h, w=e, factors=factors(:2), stat=stat, errmsg=errmsg)
    call refused('factors has 2 entries, but there are 3 problems')
    call batcheig_factor_destroy(factors)
    call batcheig_solve(h, w=e, factors=factors, stat=stat, errmsg=errmsg)
    call refused('factors(1) has not been made, or has been destroyed')
  end subroutine

  subroutine refuses_to_enqueue()
    integer, target :: info(6)

    call batcheig_enqueue(h, s, e, psi, info, stat=stat, errmsg=errmsg)
    call refused('info has 6 entries, but there are 3 problems')
    call batcheig_enqueue(h, s, e, psi, info(:3), m=info(4:5), stat=stat, errmsg=errmsg)
    call refused('m has 2 entries, but there are 3 problems')
    call batcheig_enqueue(h, s, e, psi, info(::2), stat=stat, errmsg=errmsg)
    call refused('info is not contiguous in its first dimension')
    call batcheig_enqueue(h, s, e, psi, info(:3), n=info(3:5), stat=stat, errmsg=errmsg)
    call refused('info overlaps n')
    call batcheig_enqueue(h, s(:5, :, :), e, psi, info(:3), n=info(4:), stat=stat, errmsg=errmsg)
    call refused('problem 1: b is 5 x 6, but must hold 6 x 6')
    call batcheig_enqueue(h(:, :, 3:1:-1), s, e, psi, info(:3), stat=stat, errmsg=errmsg)
    call refused('a has its problems in reverse order')
    call batcheig_enqueue(h, s, e, psi, info(:3), workspace=psi(:, 2, 2), stat=stat, errmsg=errmsg)
    call refused('workspace overlaps z')
    call batcheig_enqueue(h(:, :, :0), w=e(:, :0), info=info(:0), stat=stat)
    call expect(stat == BATCHEIG_SUCCESS, 'a stack may be empty')
  end subroutine

  subroutine refuses_requests()
    type(batcheig_report) :: report
    real(dp) :: seconds

    call batcheig_solve(h, s, e, verify=.true., report=report, stat=stat, errmsg=errmsg)
    call refused('verify needs the eigenvectors')
    call expect(size(report%status) == 3 .and. all(report%status == -1) .and. size(report%residual) == 3 .and. &
      size(report%loads) == 0, 'a report can be read after a refusal')
    call batcheig_solve(h, s, e, mpi_options=batcheig_mpi_options(), stat=stat, errmsg=errmsg)
    call refused('mpi_options is given without comm')
    call batcheig_solve(h, s, e, all_w=psi(:, :, 1), stat=stat, errmsg=errmsg)
    call refused('all_w is given without comm')
    call batcheig_estimate(seconds, h, s, e, iu=7, stat=stat, errmsg=errmsg)
    call refused('problem 1: il:iu is 1:7, which is no range within 1:6')
  end subroutine

  subroutine refuses_jobs()
    real(dp), pointer :: nowhere(:, :, :) => null()
    integer :: info(3)

    call batcheig_submit(job, nowhere, s, e, stat=stat, errmsg=errmsg)
    call refused('a is not associated')
    call batcheig_submit(job, h(::2, :3, :), w=e, stat=stat, errmsg=errmsg)
    call refused('problem 1: a is not contiguous in its first dimension')
    call batcheig_job_wait(job, stat=stat, errmsg=errmsg)
    call refused('job has not been submitted, or has been waited for')

    call batcheig_submit(job, h, nowhere, e)
    call batcheig_submit(job, h, s, e, stat=stat, errmsg=errmsg)
    call refused('job holds an earlier batch: wait for it first')
    call batcheig_job_wait(job, info(:2), stat=stat, errmsg=errmsg)
    call refused('info has 2 entries, but there are 3 problems')
    call batcheig_job_wait(job, info)
    call expect(all(info == 0) .and. all(abs(e(6, :) - 6) < 1e-13_dp), 'a job outlasts the calls that are refused')
    call batcheig_job_wait(job, stat=stat, errmsg=errmsg)
    call refused('job has not been submitted, or has been waited for')
  end subroutine

  subroutine refuses_to_copy_factors()
    type(batcheig_factor) :: factors(1)
    real :: single(1, 1)

    call batcheig_factor_copy(factors(1), psi(:1, :1, 1), stat=stat, errmsg=errmsg)
    call refused('factor has not been made, or has been destroyed')
    call batcheig_factorise(s(:1, :1, :1), factors)
    call batcheig_factor_copy(factors(1), single, stat=stat, errmsg=errmsg)
    call refused('x differs from the factor in type or kind')
    call batcheig_factor_copy(factors(1), psi(:1, :2, 1), stat=stat, errmsg=errmsg)
    call refused('x is 1 x 2, but must be square')
    call batcheig_factor_copy(factors(1), psi(:2, :2, 1), stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT, 'an order that is not the factor''s: '//errmsg)
    call batcheig_factor_destroy(factors)
  end subroutine

  subroutine names_causes()
    use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
    real(dp) :: a(1, 1, 4), b(1, 1, 4), w(1, 4)
    type(batcheig_solver) :: solver
    character(1000) :: diagnosis, message, cause
    integer :: info(4), matrix(4)

    a = 1
    b(1, 1, :) = [1, 1, 1, -1]
    a(1, 1, 2) = ieee_value(a(1, 1, 2), ieee_quiet_nan)
    b(1, 1, 3) = a(1, 1, 2)
    call batcheig_solve(a, b, w, info=info, matrix=matrix, cause=cause)
    call expect(all(matrix == [BATCHEIG_MATRIX_NONE, BATCHEIG_MATRIX_A, BATCHEIG_MATRIX_B, BATCHEIG_MATRIX_B]) .and. &
      cause == '', 'a failure names its matrix')

    call batcheig_gpu_diagnosis(diagnosis)
    call batcheig_solver_create(solver, BATCHEIG_BACKEND_CUDA, stat=stat, errmsg=message)
    if (stat /= BATCHEIG_SUCCESS) call expect(diagnosis /= '' .and. index(message, '('//trim(diagnosis)//')') > 0, &
      'the whole diagnosis is in the message')
    call batcheig_solver_destroy(solver)
  end subroutine

  ! Programs that were compiled against release 0.1.0 allocate them.
  subroutine keeps_the_sizes_of_types()
    type(batcheig_problem) :: problem
    type(batcheig_solver) :: solver
    call expect(storage_size(problem) == 8*616 .and. storage_size(solver) == 8*8, 'the types keep their sizes')
  end subroutine

  subroutine refuses_options()
    type(batcheig_solver) :: solver
    real(dp) :: needs_workspace(40, 40, 1) = 1, w(40, 1)

    call batcheig_solver_create(solver, threads=-1, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, 'threads') > 0, 'threads: '//errmsg)
    call batcheig_solver_create(solver, tridiagonal=9, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, 'tridiagonal') > 0, 'tridiagonal: '//errmsg)
    call batcheig_solver_create(solver, BATCHEIG_BACKEND_CUDA, devices=[99], stat=stat)
    call expect(stat /= BATCHEIG_SUCCESS, 'a GPU that is not there')
    call batcheig_solve(h, s, e, psi, solver=solver, stat=stat, errmsg=errmsg)
    call refused('solver cannot be used, because its creation failed')
    call batcheig_solver_destroy(solver)
    call batcheig_solver_create(solver, workspace_limit=64_c_int64_t)
    call batcheig_solve(needs_workspace, w=w, solver=solver, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, ' 64') > 0, 'workspace_limit: '//errmsg)
    call batcheig_solver_destroy(solver)
  end subroutine

  ! The host cannot read this address, as it cannot read a GPU's. A section that was copied on the way would crash.
  subroutine never_touches_an_array()
    real(dp), pointer :: far(:, :, :)
    type(batcheig_solver) :: cpu

    call c_f_pointer(transfer(4096_c_intptr_t, c_null_ptr), far, [8, 8, 6])
    call batcheig_solver_create(cpu, backend=BATCHEIG_BACKEND_CPU)
    call batcheig_solve(far(2:7, 2:7, ::2), s, e, psi, n=[0, 6, 6], solver=cpu, stat=stat, errmsg=errmsg)
    call refused('problem 2: a.data is not in host memory, which the cpu backend needs')
    call batcheig_solver_destroy(cpu)
    call batcheig_gpu_copy(far(:2, ::2, 1), far(:3, ::2, 2), stat=stat, errmsg=errmsg)
    call refused('the destination is 2 x 4 x 1, but the source 3 x 4 x 1')
  end subroutine

  subroutine refuses_allocations()
    real(dp), pointer :: x(:, :), alias(:, :), stack(:, :, :)

    call batcheig_gpu_select(99, stat, errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. index(errmsg, 'device is 99') == 1, errmsg)
    call batcheig_gpu_allocate(x, [2], stat=stat, errmsg=errmsg)
    call refused('x has rank 2, but 1 extents are given')
    call batcheig_gpu_allocate(x, [2, -2], stat=stat, errmsg=errmsg)
    call refused('extents must not be negative')
    call batcheig_gpu_allocate(x, [huge(0), 2**24], stat=stat)
    call expect(stat == BATCHEIG_ERROR_OUT_OF_MEMORY .and. .not. associated(x), 'too much memory')
    call batcheig_gpu_allocate(stack, [2**30, 2**30, 2**30], stat=stat)
    call expect(stat == BATCHEIG_ERROR_OUT_OF_MEMORY, 'a size that overflows')

    call batcheig_gpu_allocate(x, [4, 0])
    call expect(all(shape(x) == [4, 0]), 'an array may be empty')
    call batcheig_gpu_free(x)
    call batcheig_gpu_allocate(x, [4, 4])
    alias => x
    call batcheig_gpu_free(x)
    call batcheig_gpu_free(x, stat)
    call expect(stat == BATCHEIG_SUCCESS, 'a null pointer may be freed')
    call batcheig_gpu_free(alias, stat, errmsg)
    call refused('x does not come from batcheig_gpu_allocate, or was freed before')
  end subroutine

  subroutine refuses_operands()
    real(dp), pointer :: x(:, :, :)
    real(dp) :: number

    call batcheig_gpu_allocate(x, [6, 6, 6])
    call batcheig_gpu_upload(x(:3, 1, 1), h(::2, 1, 1), stat=stat, errmsg=errmsg)
    call refused('the source is not contiguous in its first dimension')
    call batcheig_gpu_copy(x(:, :, 2:3), x(:, :, 1:2), stat=stat, errmsg=errmsg)
    call refused('the destination overlaps the source')
    call batcheig_gpu_gemm(x(:, :2, 1), x(:3, :, 2), x(:, :, 3), stat=stat, errmsg=errmsg)
    call refused('op(a) is 6 x 2 and op(b) is 3 x 6, but c is 6 x 6')
    call batcheig_gpu_gemm(x(:, :, :2), x(:, :, 3:3), x(:, :, 4:), stat=stat, errmsg=errmsg)
    call refused('a has 2 matrices, but c has 3')
    call batcheig_gpu_gemm(x(:, :, 1), x(:, :, 2), x(:, :, 2), stat=stat, errmsg=errmsg)
    call refused('c overlaps b')
    call batcheig_gpu_gemm(x(:, :, 1), x(:, :, 2), x(:, :, 3), transb='H', stat=stat, errmsg=errmsg)
    call refused("transb must be 'N', 'T' or 'C'")
    call batcheig_gpu_geam(x(:, :, 1), c=x(:, :, 1), transa='T', stat=stat, errmsg=errmsg)
    call refused('c overlaps a')
    call batcheig_gpu_geam(x(:, :, 1), x(:, :2, 2), x(:, :, 3), transb='T', stat=stat, errmsg=errmsg)
    call refused('op(b) is 2 x 6, but c is 6 x 6')
    call batcheig_gpu_geam(x(:, :, 1), c=x(:, :, 3), beta=1.0_dp, stat=stat, errmsg=errmsg)
    call refused('beta is given without b')
    call batcheig_gpu_dot(x(:, 1, 1), x(:5, 2, 1), number, stat=stat, errmsg=errmsg)
    call refused('x is 6 x 1 x 1, but y is 5 x 1 x 1')
    call batcheig_gpu_dot(x(:, :3, 1), x(:, ::2, 2), number, stat=stat, errmsg=errmsg)
    call refused('y must have evenly spaced elements, in ascending order')
    if (batcheig_gpu_count() > 0) then
      call batcheig_gpu_gemm(h, s, x(:, :, :3), stat=stat, errmsg=errmsg)
      call refused('an array is not in the memory of the selected GPU')
    end if
    call batcheig_gpu_free(x)
  end subroutine
end program
