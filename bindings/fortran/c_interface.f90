! The part of batcheig.h that the Fortran modules use. tests/fortran checks all codes against the headers.
module batcheig_c_interface
  use, intrinsic :: iso_c_binding
  use batcheig_codes
  implicit none

  integer(c_int32_t), parameter :: BATCHEIG_FLOAT32 = 0, BATCHEIG_FLOAT64 = 1, BATCHEIG_COMPLEX64 = 2, &
    BATCHEIG_COMPLEX128 = 3
  integer(c_int32_t), parameter :: BATCHEIG_LOWER = 0, BATCHEIG_UPPER = 1, BATCHEIG_COLUMN_MAJOR = 0
  integer(c_int64_t), parameter :: BATCHEIG_EVERY_PROBLEM = -1

  abstract interface
    integer(c_int32_t) function outcome_getter(batch, count, outcomes) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: count
      integer(c_int32_t), intent(out) :: outcomes(*)
    end function

    integer(c_int32_t) function ratio_getter(batch, count, ratios) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: count
      real(c_double), intent(out) :: ratios(*)
    end function
  end interface

  ! These are only passed on. Any that is called has an interface of its own: with a shared one, gfortran 12 passes
  ! `value` arguments by reference in all but one call of a file.
  procedure(outcome_getter), bind(C) :: batcheig_batch_get_statuses, batcheig_batch_get_found, &
    batcheig_batch_get_devices, batcheig_batch_get_matrices, batcheig_batch_get_stages, batcheig_batch_get_minors, &
    batcheig_batch_get_backends, batcheig_batch_get_ranks, batcheig_batch_get_rerouted
  procedure(ratio_getter), bind(C) :: batcheig_batch_get_residuals, batcheig_batch_get_orthogonalities

  interface
    type(c_ptr) function batcheig_last_error() bind(C)
      import
    end function

    type(c_ptr) function c_version() bind(C, name='batcheig_version')
      import
    end function

    integer(c_int32_t) function c_built_with_cuda() bind(C, name='batcheig_built_with_cuda')
      import
    end function

    type(c_ptr) function c_status_name(status) bind(C, name='batcheig_status_name')
      import
      integer(c_int32_t), value :: status
    end function

    type(c_ptr) function c_stage_name(stage) bind(C, name='batcheig_stage_name')
      import
      integer(c_int32_t), value :: stage
    end function

    type(c_ptr) function c_backend_name(backend) bind(C, name='batcheig_backend_name')
      import
      integer(c_int32_t), value :: backend
    end function

    integer(c_int32_t) function batcheig_get_gpu_count(count) bind(C)
      import
      integer(c_int32_t), intent(out) :: count
    end function

    integer(c_int32_t) function batcheig_get_gpu(index, ordinal, memory_bytes, name, name_size) bind(C)
      import
      integer(c_int32_t), value :: index
      integer(c_int32_t), intent(out) :: ordinal
      integer(c_int64_t), intent(out) :: memory_bytes
      character(kind=c_char), intent(out) :: name(*)
      integer(c_int64_t), value :: name_size
    end function

    integer(c_int32_t) function batcheig_get_gpu_diagnosis(text) bind(C)
      import
      type(c_ptr), intent(out) :: text
    end function

    integer(c_int32_t) function batcheig_options_create(options) bind(C)
      import
      type(c_ptr), intent(out) :: options
    end function

    integer(c_int32_t) function batcheig_options_set_devices(options, count, ordinals) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int64_t), value :: count
      integer(c_int32_t), intent(in) :: ordinals(*)
    end function

    integer(c_int32_t) function c_solver_create(options, solver) bind(C, name='batcheig_solver_create')
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: solver
    end function

    integer(c_int32_t) function batcheig_batch_create(scalar, batch) bind(C)
      import
      integer(c_int32_t), value :: scalar
      type(c_ptr), intent(out) :: batch
    end function

    subroutine batcheig_options_destroy(handle) bind(C)
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine batcheig_batch_destroy(handle) bind(C)
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_solver_destroy(handle) bind(C, name='batcheig_solver_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine

    subroutine c_factor_destroy(handle) bind(C, name='batcheig_factor_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine

    integer(c_int32_t) function batcheig_options_set_backend(options, backend) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t), value :: backend
    end function

    integer(c_int32_t) function batcheig_options_set_tridiagonal(options, tridiagonal) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t), value :: tridiagonal
    end function

    integer(c_int32_t) function batcheig_options_set_threads(options, threads) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t), value :: threads
    end function

    integer(c_int32_t) function batcheig_options_set_workspace_limit(options, bytes) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int32_t) function batcheig_options_set_coalesce(options, enabled) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t), value :: enabled
    end function

    integer(c_int32_t) function batcheig_options_set_queue_limit(options, jobs) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int64_t), value :: jobs
    end function

    integer(c_int32_t) function batcheig_options_set_time_stages(options, enabled) bind(C)
      import
      type(c_ptr), value :: options
      integer(c_int32_t), value :: enabled
    end function

    integer(c_int32_t) function batcheig_options_set_trace_file(options, path) bind(C)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int32_t) function batcheig_solver_release_workspace(solver) bind(C)
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int32_t) function batcheig_solver_get_backend(solver, backend) bind(C)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), intent(inout) :: backend
    end function

    integer(c_int32_t) function batcheig_batch_set_type(batch, itype) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), value :: itype
    end function

    integer(c_int32_t) function batcheig_batch_set_eigenvalues_only(batch, enabled) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), value :: enabled
    end function

    integer(c_int32_t) function batcheig_batch_set_verify(batch, enabled) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), value :: enabled
    end function

    integer(c_int32_t) function batcheig_batch_reset(batch, count) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: count
    end function

    integer(c_int32_t) function batcheig_batch_set_a(batch, problem, data, n, ld, layout) bind(C)
      import
      type(c_ptr), value :: batch, data
      integer(c_int64_t), value :: problem, n, ld
      integer(c_int32_t), value :: layout
    end function

    integer(c_int32_t) function batcheig_batch_set_b(batch, problem, data, n, ld, layout) bind(C)
      import
      type(c_ptr), value :: batch, data
      integer(c_int64_t), value :: problem, n, ld
      integer(c_int32_t), value :: layout
    end function

    integer(c_int32_t) function batcheig_batch_set_vectors(batch, problem, data, n, ld, layout) bind(C)
      import
      type(c_ptr), value :: batch, data
      integer(c_int64_t), value :: problem, n, ld
      integer(c_int32_t), value :: layout
    end function

    integer(c_int32_t) function batcheig_batch_set_cutoff(batch, cutoff) bind(C)
      import
      type(c_ptr), value :: batch
      real(c_double), value :: cutoff
    end function

    integer(c_int32_t) function batcheig_batch_set_stream(batch, stream) bind(C)
      import
      type(c_ptr), value :: batch, stream
    end function

    integer(c_int32_t) function batcheig_batch_set_triangle(batch, problem, triangle) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: problem
      integer(c_int32_t), value :: triangle
    end function

    integer(c_int32_t) function batcheig_batch_set_range(batch, problem, first, last) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: problem, first, last
    end function

    integer(c_int32_t) function batcheig_batch_set_interval(batch, problem, lower, upper, capacity) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: problem, capacity
      real(c_double), value :: lower, upper
    end function

    integer(c_int32_t) function batcheig_batch_set_values(batch, problem, data) bind(C)
      import
      type(c_ptr), value :: batch, data
      integer(c_int64_t), value :: problem
    end function

    integer(c_int32_t) function batcheig_batch_set_stack(batch, count, n, m, triangle, a, a_ld, a_stride, b, b_ld, &
        b_stride, values, values_stride, vectors, vectors_ld, vectors_stride) bind(C)
      import
      type(c_ptr), value :: batch, a, b, values, vectors
      integer(c_int64_t), value :: count, n, m, a_ld, a_stride, b_ld, b_stride, values_stride, vectors_ld, &
        vectors_stride
      integer(c_int32_t), value :: triangle
    end function

    integer(c_int32_t) function batcheig_batch_set_stack_sizes(batch, n, m) bind(C)
      import
      type(c_ptr), value :: batch, n, m
    end function

    integer(c_int32_t) function batcheig_batch_set_factor(batch, problem, factor) bind(C)
      import
      type(c_ptr), value :: batch, factor
      integer(c_int64_t), value :: problem
    end function

    integer(c_int32_t) function batcheig_batch_set_each_factor(batch, count, factors) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: count
      type(c_ptr), intent(in) :: factors(*)
    end function

    integer(c_int32_t) function batcheig_batch_get_cause(batch, text) bind(C)
      import
      type(c_ptr), value :: batch
      type(c_ptr), intent(out) :: text
    end function

    integer(c_int32_t) function batcheig_batch_get_stage_seconds(batch, stage, seconds) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), value :: stage
      real(c_double), intent(out) :: seconds
    end function

    integer(c_int32_t) function batcheig_batch_get_peak_workspace(batch, bytes) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function batcheig_batch_get_device_count(batch, count) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), intent(inout) :: count
    end function

    integer(c_int32_t) function batcheig_batch_get_device_load(batch, device, ordinal, problems, seconds, lost) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: device
      integer(c_int32_t), intent(out) :: ordinal, lost
      integer(c_int64_t), intent(out) :: problems
      real(c_double), intent(out) :: seconds
    end function

    integer(c_int32_t) function c_factorise(solver, batch, count, factors) bind(C, name='batcheig_factorise')
      import
      type(c_ptr), value :: solver, batch
      integer(c_int64_t), value :: count
      type(c_ptr), intent(inout) :: factors(*)
    end function

    integer(c_int32_t) function c_factor_copy(factor, triangle, data, n, ld, layout) &
        bind(C, name='batcheig_factor_copy')
      import
      type(c_ptr), value :: factor, data
      integer(c_int32_t), value :: triangle, layout
      integer(c_int64_t), value :: n, ld
    end function

    integer(c_int32_t) function c_enqueue(solver, batch, statuses, workspace, bytes) bind(C, name='batcheig_enqueue')
      import
      type(c_ptr), value :: solver, batch, statuses, workspace
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int32_t) function c_get_workspace_bytes(solver, batch, bytes) bind(C, name='batcheig_get_workspace_bytes')
      import
      type(c_ptr), value :: solver, batch
      integer(c_int64_t), intent(inout) :: bytes
    end function

    integer(c_int32_t) function c_solve(solver, batch) bind(C, name='batcheig_solve')
      import
      type(c_ptr), value :: solver, batch
    end function

    integer(c_int32_t) function c_estimate(solver, batch, seconds, bytes) bind(C, name='batcheig_estimate')
      import
      type(c_ptr), value :: solver, batch
      real(c_double), intent(inout) :: seconds
      integer(c_int64_t), intent(inout) :: bytes
    end function

    integer(c_int32_t) function c_submit(solver, batch, job) bind(C, name='batcheig_submit')
      import
      type(c_ptr), value :: solver, batch
      type(c_ptr), intent(out) :: job
    end function

    integer(c_int32_t) function c_job_wait(job, batch) bind(C, name='batcheig_job_wait')
      import
      type(c_ptr), value :: job, batch
    end function

    integer(c_int32_t) function batcheig_job_wait_for(job, seconds, ended) bind(C)
      import
      type(c_ptr), value :: job
      real(c_double), value :: seconds
      integer(c_int32_t), intent(out) :: ended
    end function

    integer(c_int32_t) function c_job_cancel(job) bind(C, name='batcheig_job_cancel')
      import
      type(c_ptr), value :: job
    end function

    integer(c_int32_t) function batcheig_job_get_progress(job, problems) bind(C)
      import
      type(c_ptr), value :: job
      integer(c_int64_t), intent(out) :: problems
    end function

    subroutine c_job_destroy(job) bind(C, name='batcheig_job_destroy')
      import
      type(c_ptr), value :: job
    end subroutine
  end interface
end module
