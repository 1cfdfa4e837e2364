! This module only gathers the public names.

!> Many independent problems A x = lambda B x, with A Hermitian and B positive definite. docs/fortran.md is the manual.
!>
!>     call batcheig_solve(h, s, energies, psi, info, iu=bands)
module batcheig
  use batcheig_codes
  use batcheig_factors, only: batcheig_factor, batcheig_factorise, batcheig_factor_destroy
  use batcheig_jobs, only: batcheig_job, batcheig_submit, batcheig_job_wait, batcheig_job_ended, &
    batcheig_job_progress, batcheig_job_cancel, batcheig_job_destroy
  use batcheig_library
  use batcheig_problems, only: batcheig_problem
  use batcheig_ranks, only: batcheig_mpi_options, batcheig_get_placement
  use batcheig_reports, only: batcheig_report, batcheig_device_load
  use batcheig_solvers, only: batcheig_solver, batcheig_solver_create => create_solver, batcheig_solver_destroy, &
    batcheig_release_workspace, batcheig_get_backend
  use batcheig_solves, only: batcheig_solve, batcheig_estimate
  use batcheig_for_float32, only: batcheig_solve, batcheig_submit, batcheig_estimate, batcheig_factorise, &
    batcheig_factor_copy, batcheig_enqueue, batcheig_get_workspace_size, batcheig_hegvdx, &
    batcheig_ssygvdx => hegvdx_at_addresses, float32_problem => problem_of
  use batcheig_for_float64, only: batcheig_solve, batcheig_submit, batcheig_estimate, batcheig_factorise, &
    batcheig_factor_copy, batcheig_enqueue, batcheig_get_workspace_size, batcheig_hegvdx, &
    batcheig_dsygvdx => hegvdx_at_addresses, float64_problem => problem_of
  use batcheig_for_complex64, only: batcheig_solve, batcheig_submit, batcheig_estimate, batcheig_factorise, &
    batcheig_factor_copy, batcheig_enqueue, batcheig_get_workspace_size, batcheig_hegvdx, &
    batcheig_chegvdx => hegvdx_at_addresses, complex64_problem => problem_of
  use batcheig_for_complex128, only: batcheig_solve, batcheig_submit, batcheig_estimate, batcheig_factorise, &
    batcheig_factor_copy, batcheig_enqueue, batcheig_get_workspace_size, batcheig_hegvdx, &
    batcheig_zhegvdx => hegvdx_at_addresses, complex128_problem => problem_of
  implicit none
  private :: float32_problem, float64_problem, complex64_problem, complex128_problem

  !> Describes one problem of a list. Its arrays must be targets or pointers, and stay in place while it is used.
  interface batcheig_problem
    procedure float32_problem, float64_problem, complex64_problem, complex128_problem
  end interface
end module
