! Solving in SCALAR(wp), from host arrays and from those of batcheig_gpu.
  use, intrinsic :: iso_c_binding, only: c_int64_t, c_loc, c_ptr
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use batcheig
  use batcheig_gpu
  use support
  implicit none
  private
  public :: run

  integer, parameter :: ld = 40, nk = 4, orders(nk) = [5, 37, 1, 12]
  SCALAR(wp), parameter :: junk = 7777
  logical, parameter :: is_complex = storage_size(junk) > storage_size(0.0_wp)

  complex(dp) :: a(ld, ld, nk), b(ld, ld, nk)
  SCALAR(wp), target :: h(ld, ld, nk), s(ld, ld, nk), psi(ld, ld, nk)
  real(wp), target :: e(ld, nk)
  integer :: info(nk), found(nk)

contains

  subroutine run()
    call solves_ragged_stacks()
    call selects_pairs()
    call reads_sections_in_place()
    call shares_or_leaves_out_b()
    call solves_a_list()
    call fails_a_problem_alone()
    call verifies_and_reports()
    call runs_jobs()
    call estimates()
    call copies_factors()
    call solves_device_stacks()
    call replaces_nvidias_call()
  end subroutine

  ! Problem k has the eigenvalues k + 1, k + 2, ... All but the named triangle is junk.
  subroutine prepare(n, uplo)
    integer, intent(in) :: n(nk)
    character, intent(in) :: uplo
    integer :: i, j, k

    h = junk
    s = junk
    psi = junk
    e = real(junk)
    do k = 1, nk
      call make_problem(a(:n(k), :n(k), k), b(:n(k), :n(k), k), k, is_complex)
      do concurrent(i=1:n(k), j=1:n(k), merge(i >= j, i <= j, uplo == 'L'))
        h(i, j, k) = FROM_DOUBLE_COMPLEX(a(i, j, k))
        s(i, j, k) = FROM_DOUBLE_COMPLEX(b(i, j, k))
      end do
    end do
  end subroutine

  ! Problem k has its pairs il:iu, and nothing else of its outputs is written.
  logical function solved(k, n, il, iu)
    integer, intent(in) :: k, n, il, iu

    associate (m => iu - il + 1)
      solved = untouched(e(m + 1:, k)) .and. untouched([abs(psi(n + 1:, :, k)), abs(psi(:, m + 1:, k))])
      if (m > 0) solved = solved .and. solves(a(:n, :n, k), b(:n, :n, k), k, il, real(e(:m, k), dp), &
        cmplx(psi(:n, :m, k), kind=dp), real(epsilon(e), dp))
    end associate
  end function

  logical function untouched(x)
    real(wp), intent(in) :: x(:)
    untouched = all(abs(x - junk) <= 0)
  end function

  logical function near(x, expected)
    real(wp), intent(in) :: x(:)
    integer, intent(in) :: expected(:)
    near = all(abs(x - expected) <= 10*ld*epsilon(x)*maxval(expected))
  end function

  subroutine solves_ragged_stacks()
    integer, parameter :: m(nk) = [2, 20, 1, 0]
    integer :: k

    call prepare(orders, 'L')
    call batcheig_solve(h, s, e, psi, info, n=orders, m=m, found=found)
    call expect(all(info == 0) .and. all(found == m), 'info and found describe each problem')
    call expect(all([(solved(k, orders(k), 1, m(k)), k=1, nk)]), 'n(:) and m(:), from the lower triangle')

    call prepare(orders, 'U')
    call batcheig_solve(h, s, e, psi, n=[0, orders(2:)], uplo='u')
    call expect(solved(1, 0, 1, 0), 'n = 0 skips a problem')
    call expect(all([(solved(k, orders(k), 1, orders(k)), k=2, nk)]), 'all pairs, from the upper triangle')
  end subroutine

  subroutine selects_pairs()
    integer :: k

    call prepare(spread(ld, 1, nk), 'L')
    call batcheig_solve(h, s, e, psi, il=3, iu=7)
    call expect(all([(solved(k, ld, 3, 7), k=1, nk)]), 'il and iu count from one, and are inclusive')

    call prepare(spread(ld, 1, nk), 'L')
    call batcheig_solve(h, s, e(:2, :), psi, info, vl=0.0_wp, vu=4.5_wp, found=found)
    call expect(all(found == [3, 2, 1, 0]) .and. all(info == [BATCHEIG_STATUS_OUTPUT_TOO_SMALL, 0, 0, 0]), &
      'an interval is limited by the room in w')
    call expect(solved(2, ld, 1, 2), 'the pairs in an interval')

    call batcheig_solve(h, s, e, il=ld)
    call expect(near(e(1, :), ld + [1, 2, 3, 4]), 'eigenvalues alone')
  end subroutine

  subroutine reads_sections_in_place()
    SCALAR(wp), save :: both(ld, 2, ld, nk)
    integer :: k

    call prepare(spread(9, 1, nk), 'L')
    both(:, 1, :, :) = h
    both(:, 2, :, :) = s
    both = cshift(both, -3)
    call batcheig_solve(both(4:12, 1, :9, nk:1:-2), both(4:12, 2, :9, nk:1:-2), e(:, nk:1:-2), psi(:9, :, nk:1:-2))
    call expect(all([(solved(k, 9, 1, merge(9, 0, mod(k, 2) == 0)), k=1, nk)]), 'offset, strided and reversed sections')

    ! The vectors lie in the unused rows of a, between its columns.
    call batcheig_solve(h(:9, :9, :), s(:9, :9, :), e, h(10:18, :9, :))
    psi(:9, :9, :) = h(10:18, :9, :)
    call expect(all([(solved(k, 9, 1, 9), k=1, nk)]), 'interleaved sections do not overlap')
  end subroutine

  subroutine shares_or_leaves_out_b()
    integer :: i, k

    h = 0
    s = 0
    do concurrent(i=1:ld, k=1:nk)
      h(i, i, k) = 2*k*(ld + 1 - i)
      s(i, i, k) = 2*k
    end do
    call batcheig_solve(h, w=e, iu=1)
    call expect(near(e(1, :), [2, 4, 6, 8]), 'without b, B = I')
    call batcheig_solve(h, s(:, :, 1:1), e, iu=1)
    call expect(near(e(1, :), [1, 2, 3, 4]), 'a single b serves every problem')
    call batcheig_solve(h, s(:, :, 1:1), e, iu=1, itype=2)
    call expect(near(e(1, :), [4, 8, 12, 16]), 'itype 2 is A B x = lambda x')
    s(1, 1, 1) = 0
    call batcheig_solve(h, s(:, :, 1:1), e, psi, cutoff=1e-4_dp, found=found)
    call expect(all(found == ld - 1) .and. near(e(1, :), [1, 2, 3, 4]), 'a cutoff drops the null space of B')
  end subroutine

  subroutine solves_a_list()
    type(batcheig_problem) :: problems(nk)
    type(batcheig_solver) :: solver
    SCALAR(wp), pointer :: shifted(:, :)
    integer :: device(nk)

    call prepare(orders, 'L')
    shifted(-3:, 0:) => h(:12, :12, 4)
    problems(2) = batcheig_problem(h(:, :, 2), s(:, :, 2), e(:, 2), psi(:, :, 2), n=37, il=30)
    problems(3) = batcheig_problem(h(:1, :1, 3), s(:1, :1, 3), e(:1, 3), psi(:1, :1, 3), uplo='U')
    problems(4) = batcheig_problem(shifted, s(:12, :12, 4), e(:, 4), psi(:, :, 4), m=3)
    call batcheig_solver_create(solver, backend=BATCHEIG_BACKEND_CPU, threads=1)
    call batcheig_solve(problems, info, solver=solver, device=device)
    call batcheig_solver_destroy(solver)
    call expect(all(info == 0) .and. all(device == -1), 'a list is solved by the solver that is named')
    call expect(all([solved(1, 0, 1, 0), solved(2, 37, 30, 37), solved(3, 1, 1, 1), solved(4, 12, 1, 3)]), &
      'each problem of a list has its own order and selection')
  end subroutine

  subroutine fails_a_problem_alone()
    character(200) :: errmsg
    integer :: stat

    call prepare(orders, 'L')
    s(3, 3, 2) = -1
    call batcheig_solve(h, s, e, psi, info, n=orders, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_PROBLEM_FAILED .and. &
      all(info == [0, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE, 0, 0]), 'an indefinite B is the status of its problem')
    call expect(index(errmsg, 'problem 2: not_positive_definite') > 0, 'problems count from one in: '//errmsg)
    call expect(all(ieee_is_nan(e(:37, 2))) .and. all([solved(1, 5, 1, 5), solved(4, 12, 1, 12)]), &
      'the others are solved')
  end subroutine

  subroutine verifies_and_reports()
    type(batcheig_report) :: report
    type(batcheig_factor) :: factors(nk)

    call prepare(orders, 'L')
    s(3, 3, 4) = -1
    call batcheig_solve(h, s, e, psi, n=orders, report=report)
    call expect(all(report%status == [0, 0, 0, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE]) .and. &
      all(report%stage == [0, 0, 0, BATCHEIG_STAGE_POTRF]) .and. all(report%minor == [0, 0, 0, 3]) .and. &
      all(report%matrix == [0, 0, 0, BATCHEIG_MATRIX_B]), 'a report receives a failure, and says where it is')
    call expect(all(report%rank == [orders(:3), 0]) .and. all(report%found == report%rank) .and. &
      sum(report%loads%problems) == nk .and. .not. any([report%rerouted, report%loads%lost]), 'and what was solved')
    call expect(all(ieee_is_nan([report%residual, report%orthogonality])), 'nothing is verified unless that is asked')

    call prepare(orders, 'L')
    call batcheig_factorise(s, factors, n=orders)
    s(1, 1, 2) = 2
    call batcheig_solve(h, s, e, psi, n=orders, factors=factors, verify=.true., report=report)
    call expect(all((report%residual < 5) .eqv. [.true., .false., .true., .true.]) .and. &
      all(report%orthogonality([1, 3, 4]) < 30), 'verification finds the B that has changed since it was factored')
    call batcheig_factor_destroy(factors)
  end subroutine

  subroutine runs_jobs()
    type(batcheig_job) :: jobs(2)
    type(batcheig_problem) :: problems(2)
    type(batcheig_report) :: report
    integer :: k

    call prepare(orders, 'U')
    problems = [(batcheig_problem(h(:, :, k), s(:, :, k), e(:, k), psi(:, :, k), n=orders(k), uplo='U'), k=2, 4, 2)]
    call batcheig_submit(jobs(1), h(:, :, 3:1:-2), s(:, :, 3:1:-2), e(:, 3:1:-2), psi(:, :, 3:1:-2), n=[1, 5], &
      m=[1, 2], uplo='U')
    call batcheig_submit(jobs(2), problems, verify=.true.)
    problems = batcheig_problem()
    call batcheig_job_wait(jobs(2), report=report)
    call expect(all([solved(2, 37, 1, 37), solved(4, 12, 1, 12)]) .and. all(report%residual < 5), 'a list as a job')
    call expect(batcheig_job_ended(jobs(1), seconds=600.0_dp), 'a job ends without being waited for')
    call expect(batcheig_job_progress(jobs(1)) == 2, 'progress counts problems')
    call batcheig_job_wait(jobs(1), info(:2), found(:2))
    call expect(all([solved(1, 5, 1, 2), solved(3, 1, 1, 1)]) .and. all(info(:2) == 0) .and. all(found(:2) == [1, 2]), &
      'sections as a job')

    call prepare(spread(ld, 1, nk), 'L')
    s(1, 1, 1) = -1
    call batcheig_submit(jobs(1), h, s, e, vl=0.0_wp, vu=4.5_wp)
    call batcheig_job_wait(jobs(1), info, found)
    call expect(all(info == [BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE, 0, 0, 0]) .and. all(found == [0, 2, 1, 0]), &
      'a job that has been waited for takes another batch')
  end subroutine

  subroutine estimates()
    type(batcheig_solver) :: cpu
    real(dp) :: large, small, listed
    integer(c_int64_t) :: bytes

    call prepare(orders, 'L')
    call batcheig_solver_create(cpu, backend=BATCHEIG_BACKEND_CPU)
    call batcheig_estimate(large, h, s, e, psi, solver=cpu, workspace_bytes=bytes)
    call batcheig_estimate(small, h(:, :, 4:), s(:, :, 4:), e(:, 4:), n=[20], solver=cpu)
    call batcheig_estimate(listed, [batcheig_problem(h(:, :, 4), s(:, :, 4), e(:, 4), n=20)], solver=cpu)
    call batcheig_solver_destroy(cpu)
    call expect(0 < small .and. small < large .and. abs(listed - small) <= 0 .and. bytes > 0, 'estimates follow sizes')
    call expect(untouched([e]), 'an estimate solves nothing')
  end subroutine

  subroutine copies_factors()
    integer, parameter :: n = 12
    type(batcheig_factor) :: factors(1)
    complex(dp) :: l(n, n), u(n, n)
    logical :: lower(n, n)
    integer :: i, j

    call prepare(orders, 'L')
    call batcheig_factorise([batcheig_problem(h(:, :, 4), s(:, :, 4), e(:, 4), n=n)], factors)
    call batcheig_factor_copy(factors(1), psi(:n, :n, 1))
    call batcheig_factor_copy(factors(1), psi(:n, :n, 2), uplo='U')
    call batcheig_factor_destroy(factors)
    lower = reshape([((i >= j, i=1, n), j=1, n)], shape(lower))
    l = merge(psi(:n, :n, 1), 0*junk, lower)
    u = merge(psi(:n, :n, 2), 0*junk, transpose(lower))
    call expect(all(abs(matmul(l, u) - b(:n, :n, 4)) < 10*n*epsilon(e)) .and. all(abs(u - conjg(transpose(l))) <= 0), &
      'B = L U, with U = L^H')
    call expect(untouched(abs(pack(psi(:n, :n, 1), .not. lower))), 'the other triangle is left alone')
  end subroutine

  subroutine solves_device_stacks()
    SCALAR(wp), pointer :: on_device(:, :, :)
    real(wp), pointer :: e_d(:, :)
    type(c_ptr) :: stream
    integer :: device(nk), k

    call prepare(orders, 'L')
    call batcheig_gpu_stream_create(stream)
    call batcheig_gpu_allocate(on_device, [ld, ld, 3*nk])
    call batcheig_gpu_allocate(e_d, shape(e))
    call batcheig_gpu_upload(e_d, e, stream)
    call batcheig_gpu_upload(on_device(:, :, 1::3), h, stream)
    call batcheig_gpu_upload(on_device(:, :, 2::3), s, stream)
    call batcheig_gpu_upload(on_device(:, :, 3::3), psi, stream)
    call batcheig_solve(on_device(:, :, 1::3), on_device(:, :, 2::3), e_d, on_device(:, :, 3::3), n=orders, &
      device=device, stream=stream)
    call batcheig_gpu_download(e, e_d)
    call batcheig_gpu_download(psi, on_device(:, :, 3::3))
    call expect(all([(solved(k, orders(k), 1, orders(k)), k=1, nk)]), 'device arrays that a stream fills')
    call expect(all(device == merge(0, -1, batcheig_gpu_count() > 0)), 'they are solved where they are')
    call batcheig_gpu_free(on_device)
    call batcheig_gpu_free(e_d)
    call batcheig_gpu_stream_destroy(stream)
  end subroutine

  subroutine replaces_nvidias_call()
    integer, parameter :: n = 37, ldz = n + 1
    SCALAR(wp), pointer, dimension(:, :) :: a_d, b_d, z_d
    real(wp), pointer :: w_d(:)
    integer :: status

    call prepare(spread(n, 1, nk), 'U')
    call batcheig_gpu_allocate(a_d, [ld, n])
    call batcheig_gpu_allocate(b_d, [n, n])
    call batcheig_gpu_allocate(z_d, [ldz, 4])
    call batcheig_gpu_allocate(w_d, [4])

    call upload_problem(1)
    call hegvdx_at_addresses(n, c_loc(a_d), ld, c_loc(b_d), n, c_loc(z_d), ldz, 2, 5, c_loc(w_d), psi, ld, e, status)
    call expect(status == 0 .and. solved(1, n, 2, 5), 'addresses, with copies on the host')

    call upload_problem(2)
    call hegvdx_at_addresses(n, c_loc(a_d), ld, c_loc(b_d), n, c_loc(z_d), ldz, 1, 4, c_loc(w_d), psi(1, 1, 2), ld, &
      e(1, 2), status, .true.)
    call expect(status == 0 .and. untouched([abs(psi(:, :, 2))]), 'skip_host_copy leaves z_h alone')
    call batcheig_gpu_download(psi(:n, :4, 2), z_d(:n, :))
    call expect(solved(2, n, 1, 4), 'skip_host_copy still fills z and w_h')

    call upload_problem(3)
    call batcheig_hegvdx(n, a_d, b_d, z_d, n - 2, n, w_d, psi(:, :, 3), e(:, 3), status)
    call expect(status == 0 .and. solved(3, n, n - 2, n), 'device arrays, with copies on the host')

    call batcheig_hegvdx(n, a_d, b_d, psi(:, :, 3), 1, 4, e(:, 3), psi(:, :, 3), e(:, 3), status)
    call expect(status == 0 .and. solved(3, n, 1, 4), 'outputs that are their own host copies')

    s(1, 1, 4) = -1
    call upload_problem(4)
    call batcheig_hegvdx(n, a_d, b_d, z_d, 1, 4, w_d, w_h=e(:, 4), info=status)
    call expect(status == BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE .and. all(ieee_is_nan(e(:4, 4))), &
      'a failure reaches the host copy as NaN')

    call batcheig_gpu_free(a_d)
    call batcheig_gpu_free(b_d)
    call batcheig_gpu_free(z_d)
    call batcheig_gpu_free(w_d)

  contains

    subroutine upload_problem(k)
      integer, intent(in) :: k
      call batcheig_gpu_upload(a_d, h(:, :n, k))
      call batcheig_gpu_upload(b_d, s(:n, :n, k))
    end subroutine
  end subroutine
