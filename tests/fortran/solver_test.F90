! A solver's settings, and what the library tells of itself.
program solver_test
  use batcheig
  use support
  implicit none

  real(dp) :: a(40, 40, 2), w(40, 2), z(40, 40, 2)

  call random_number(a)
  call names_things()
  call times_and_traces()
  call takes_the_arguments_of_the_first_release()
  call finish()

contains

  subroutine names_things()
    call expect(batcheig_version() == VERSION, 'the version')
    call expect(batcheig_built_with_cuda() .eqv. WITH_CUDA == 1, 'the build')
    call expect(all([batcheig_status_name(BATCHEIG_STATUS_NOT_FINITE), batcheig_stage_name(BATCHEIG_STAGE_POTRF), &
      batcheig_backend_name(BATCHEIG_BACKEND_CUDA), batcheig_status_name(-1)] == &
      [character(10) :: 'not_finite', 'potrf', 'cuda', 'unknown']), 'the names of the codes')
  end subroutine

  subroutine times_and_traces()
    character(40), parameter :: path = 'fortran-trace.json'
    type(batcheig_solver) :: solver
    type(batcheig_report) :: report
    character(200) :: errmsg
    integer :: backend, file, bytes, stat

    call batcheig_solve(a, w=w, z=z, report=report)
    call expect(all(report%stage_seconds <= 0), 'stages are not timed by default')

    call batcheig_solver_create(solver, BATCHEIG_BACKEND_CPU, coalesce=.false., queue_limit=1, time_stages=.true., &
      trace_file=path)
    call batcheig_get_backend(backend, solver)
    call batcheig_solve(a, w=w, z=z, solver=solver, report=report)
    call batcheig_release_workspace(solver)
    call batcheig_solver_destroy(solver)
    call expect(backend == BATCHEIG_BACKEND_CPU .and. all(report%backend == backend), 'the backend')
    call expect(report%stage_seconds(BATCHEIG_STAGE_HETRD) > 0 .and. report%peak_workspace > 0, 'time and memory')

    open (newunit=file, file=path, status='old')
    inquire (file, size=bytes)
    close (file, status='delete')
    call expect(bytes > 0, 'the trace is written, under a name without the blanks')

    call batcheig_solver_create(solver, queue_limit=-1, stat=stat, errmsg=errmsg)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT, 'queue_limit: '//errmsg)
    call batcheig_release_workspace(solver, stat, errmsg)
    call expect_refusal(stat, errmsg, 'solver cannot be used, because its creation failed')
  end subroutine

  subroutine takes_the_arguments_of_the_first_release()
    use batcheig_solvers, only: create_as_in_0_1_0 => batcheig_solver_create
    type(batcheig_solver) :: solver
    integer :: stat

    call create_as_in_0_1_0(solver, threads=-1, stat=stat)
    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT, 'the old entry point passes its arguments on')
  end subroutine
end program
