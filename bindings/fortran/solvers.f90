! Solvers with settings of their own.
module batcheig_solvers
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_ranks, only: place_among_ranks
  implicit none
  private
  public :: batcheig_solver, batcheig_solver_create, batcheig_solver_destroy, batcheig_gpu_diagnosis
  public :: require_usable, handle_of

  ! Until it is created, and once it is destroyed, it stands for the process's default solver.
  type :: batcheig_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Its address is the handle of a solver whose creation failed. A second component would change the type's size, and
  ! so break programs that are compiled already.
  integer(c_int), target :: creation_failed

contains

  subroutine batcheig_solver_create(solver, backend, tridiagonal, devices, threads, workspace_limit, comm, stat, errmsg)
    type(batcheig_solver), intent(out) :: solver
    integer, intent(in), optional :: backend, tridiagonal, devices(:), threads, comm
    integer(c_int64_t), intent(in), optional :: workspace_limit
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(failure) :: f
    type(c_ptr) :: options

    call check(f, batcheig_options_create(options))
    if (present(comm)) call place_among_ranks(f, comm, options)
    if (present(backend)) call check(f, batcheig_options_set_backend(options, backend))
    if (present(tridiagonal)) call check(f, batcheig_options_set_tridiagonal(options, tridiagonal))
    if (present(devices)) call check(f, batcheig_options_set_devices(options, size(devices, kind=c_int64_t), devices))
    if (present(threads)) call check(f, batcheig_options_set_threads(options, threads))
    if (present(workspace_limit)) call check(f, batcheig_options_set_workspace_limit(options, workspace_limit))
    if (.not. failed(f)) call check(f, c_solver_create(options, solver%handle))
    if (failed(f)) solver%handle = c_loc(creation_failed)
    call batcheig_options_destroy(options)
    call conclude(f, stat, errmsg)
  end subroutine

  subroutine batcheig_solver_destroy(solver)
    type(batcheig_solver), intent(inout) :: solver
    if (is_usable(solver)) call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  ! Why there is no usable GPU, or why some are left out, with CUDA's own text. Blank if all are usable.
  subroutine batcheig_gpu_diagnosis(text)
    character(*), intent(out) :: text
    type(c_ptr) :: diagnosis

    if (batcheig_get_gpu_diagnosis(diagnosis) /= BATCHEIG_SUCCESS) diagnosis = batcheig_last_error()
    text = from_c(diagnosis)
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
