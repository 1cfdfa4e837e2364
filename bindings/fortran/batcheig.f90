! Many independent problems A x = lambda B x, with A Hermitian and B positive definite. docs/fortran.md is the manual.
!
!   call batcheig_solve(h, s, energies, psi, info, iu=bands)
!
! This module only gathers the public names.
module batcheig
  use batcheig_c_interface, only: BATCHEIG_SUCCESS, BATCHEIG_ERROR_PROBLEM_FAILED, BATCHEIG_ERROR_INVALID_ARGUMENT, &
    BATCHEIG_ERROR_BACKEND_UNAVAILABLE, BATCHEIG_ERROR_OUT_OF_MEMORY, BATCHEIG_ERROR_INTERNAL, BATCHEIG_ERROR_DEVICE, &
    BATCHEIG_STATUS_OK, BATCHEIG_STATUS_NOT_FINITE, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE, &
    BATCHEIG_STATUS_NO_CONVERGENCE, BATCHEIG_STATUS_OUTPUT_TOO_SMALL, BATCHEIG_STATUS_OUT_OF_MEMORY, &
    BATCHEIG_STATUS_DEVICE_FAILURE, BATCHEIG_STATUS_CANCELLED, BATCHEIG_STATUS_INVALID_SIZE, &
    BATCHEIG_MATRIX_NONE, BATCHEIG_MATRIX_A, BATCHEIG_MATRIX_B, &
    BATCHEIG_BACKEND_AUTO, BATCHEIG_BACKEND_CPU, BATCHEIG_BACKEND_CUDA, &
    BATCHEIG_TRIDIAGONAL_AUTO, BATCHEIG_TRIDIAGONAL_HOST, BATCHEIG_TRIDIAGONAL_DEVICE
  use batcheig_factors, only: batcheig_factor, batcheig_factorise, batcheig_factor_destroy
  use batcheig_problems, only: batcheig_problem
  use batcheig_solvers, only: batcheig_solver, batcheig_solver_create, batcheig_solver_destroy, batcheig_gpu_diagnosis
  use batcheig_solves, only: batcheig_solve
  use batcheig_for_float32, only: batcheig_solve, batcheig_factorise, batcheig_enqueue, &
    batcheig_get_workspace_size, batcheig_hegvdx, batcheig_ssygvdx => hegvdx_at_addresses, &
    float32_problem => problem_of
  use batcheig_for_float64, only: batcheig_solve, batcheig_factorise, batcheig_enqueue, &
    batcheig_get_workspace_size, batcheig_hegvdx, batcheig_dsygvdx => hegvdx_at_addresses, &
    float64_problem => problem_of
  use batcheig_for_complex64, only: batcheig_solve, batcheig_factorise, batcheig_enqueue, &
    batcheig_get_workspace_size, batcheig_hegvdx, batcheig_chegvdx => hegvdx_at_addresses, &
    complex64_problem => problem_of
  use batcheig_for_complex128, only: batcheig_solve, batcheig_factorise, batcheig_enqueue, &
    batcheig_get_workspace_size, batcheig_hegvdx, batcheig_zhegvdx => hegvdx_at_addresses, &
    complex128_problem => problem_of
  implicit none
  private :: float32_problem, float64_problem, complex64_problem, complex128_problem

  interface batcheig_problem
    procedure float32_problem, float64_problem, complex64_problem, complex128_problem
  end interface
end module
