! Solvers with settings of their own.
module batcheig_solvers
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_ranks, only: place_among_ranks
  implicit none
  private
  public :: batcheig_solver, create_solver, batcheig_solver_destroy, batcheig_release_workspace, batcheig_get_backend
  public :: batcheig_solver_create, require_usable, handle_of

  !> Owns the threads, streams and workspace that calls reuse. Until it is created, and once it is destroyed, it stands
  !> for the process's default solver.
  type :: batcheig_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Its address is the handle of a solver whose creation failed. A second component would change the type's size, and
  ! so break programs that are compiled already.
  integer(c_int), target :: creation_failed

contains

  !> Makes a solver with settings of its own. With `comm` it is collective, and gives the rank its share of the node's
  !> GPUs and cores.
  subroutine create_solver(solver, backend, tridiagonal, devices, threads, workspace_limit, comm, stat, errmsg, &
      coalesce, queue_limit, time_stages, trace_file)
    type(batcheig_solver), intent(out) :: solver
    integer, intent(in), optional :: backend, tridiagonal, devices(:), threads, comm, queue_limit
    integer(c_int64_t), intent(in), optional :: workspace_limit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical, intent(in), optional :: coalesce, time_stages
    character(*), intent(in), optional :: trace_file
    type(failure) :: f
    type(c_ptr) :: options

    call check(f, batcheig_options_create(options))
    if (present(comm)) call place_among_ranks(f, comm, options)
    if (present(backend)) call check(f, batcheig_options_set_backend(options, backend))
    if (present(tridiagonal)) call check(f, batcheig_options_set_tridiagonal(options, tridiagonal))
    if (present(devices)) call check(f, batcheig_options_set_devices(options, size(devices, kind=c_int64_t), devices))
    if (present(threads)) call check(f, batcheig_options_set_threads(options, threads))
    if (present(workspace_limit)) call check(f, batcheig_options_set_workspace_limit(options, workspace_limit))
    if (present(coalesce)) call check(f, batcheig_options_set_coalesce(options, merge(1, 0, coalesce)))
    if (present(queue_limit)) call check(f, batcheig_options_set_queue_limit(options, int(queue_limit, c_int64_t)))
    if (present(time_stages)) call check(f, batcheig_options_set_time_stages(options, merge(1, 0, time_stages)))
    if (present(trace_file)) call check(f, batcheig_options_set_trace_file(options, trim(trace_file)//c_null_char))
    if (.not. failed(f)) call check(f, c_solver_create(options, solver%handle))
    if (failed(f)) solver%handle = c_loc(creation_failed)
    call batcheig_options_destroy(options)
    call conclude(f, stat, errmsg)
  end subroutine

  ! What programs that were compiled against release 0.1.0 call. Its name and its arguments must not change.
  subroutine batcheig_solver_create(solver, backend, tridiagonal, devices, threads, workspace_limit, comm, stat, errmsg)
    type(batcheig_solver), intent(out) :: solver
    integer, intent(in), optional :: backend, tridiagonal, devices(:), threads, comm
    integer(c_int64_t), intent(in), optional :: workspace_limit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call create_solver(solver, backend, tridiagonal, devices, threads, workspace_limit, comm, stat, errmsg)
  end subroutine

  !> Waits for the solver's jobs, and frees it.
  subroutine batcheig_solver_destroy(solver)
    type(batcheig_solver), intent(inout) :: solver
    if (is_usable(solver)) call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  !> Frees the workspace that no call is using. Without `solver`, that of the default one.
  subroutine batcheig_release_workspace(solver, stat, errmsg)
    type(batcheig_solver), intent(in), optional :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    call require_usable(f, solver)
    if (.not. failed(f)) call check(f, batcheig_solver_release_workspace(handle_of(solver)))
    call conclude(f, stat, errmsg)
  end subroutine

  !> BATCHEIG_BACKEND_CUDA if the solver, or else the default one, uses a GPU, and otherwise BATCHEIG_BACKEND_CPU.
  subroutine batcheig_get_backend(backend, solver, stat, errmsg)
    integer, intent(out) :: backend
    type(batcheig_solver), intent(in), optional :: solver
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f

    backend = BATCHEIG_BACKEND_AUTO
    call require_usable(f, solver)
    if (.not. failed(f)) call check(f, batcheig_solver_get_backend(handle_of(solver), backend))
    call conclude(f, stat, errmsg)
  end subroutine

  ! The default solver must not stand in for one that was to have other settings.
  subroutine require_usable(f, solver)
    type(failure), intent(inout) :: f
    type(batcheig_solver), intent(in), optional :: solver
    if (present(solver)) call require(f, is_usable(solver), 'solver', 'cannot be used, because its creation failed')
  end subroutine

  logical function is_usable(solver)
    type(batcheig_solver), intent(in) :: solver
    type(c_ptr) :: mark
    mark = c_loc(creation_failed)  ! gfortran 12 crashes on c_loc as the second argument of c_associated.
    is_usable = .not. c_associated(solver%handle, mark)
  end function

  type(c_ptr) function handle_of(solver)
    type(batcheig_solver), intent(in), optional :: solver
    handle_of = c_null_ptr
    if (present(solver)) handle_of = solver%handle
  end function
end module
