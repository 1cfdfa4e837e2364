! All that the C interface tells of a call, as one value.
module batcheig_reports
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_outcomes
  implicit none
  private
  public :: batcheig_report, batcheig_device_load, read_report

  ! From its bits: a procedure that uses ieee_arithmetic saves and restores the floating-point state.
  real(c_double), parameter :: nan = transfer(int(z'7FF8000000000000', c_int64_t), 0.0_c_double)

  ! Compiled programs allocate the next two types, so their layouts must not change.

  !> What one device did for a call.
  type :: batcheig_device_load
    integer :: device = -1  !< The CUDA ordinal, or -1 for the CPU.
    integer(c_int64_t) :: problems = 0
    real(c_double) :: seconds = 0  !< Summed over workers that may have overlapped.
    logical :: lost = .false.  !< It has failed, in this call or before, and the solver has set it aside.
  end type

  !> What became of a call. The arrays from `status` to `solved_by` have an entry for each problem.
  type :: batcheig_report
    integer, allocatable :: status(:)  !< As `info`: 0, a BATCHEIG_STATUS_, or -1 after a refusal.
    integer, allocatable :: stage(:)  !< The BATCHEIG_STAGE_ in which it failed.
    integer, allocatable :: matrix(:)  !< The BATCHEIG_MATRIX_ that made it fail.
    integer, allocatable :: minor(:)  !< The order of B's first leading minor that is not positive, or 0.
    integer, allocatable :: found(:)  !< The pairs written, or after BATCHEIG_STATUS_OUTPUT_TOO_SMALL those there are.
    integer, allocatable :: rank(:)  !< The dimension in which it was solved: n, unless a cutoff dropped some.
    real(c_double), allocatable :: residual(:)  !< With `verify`, in units of n eps. Otherwise NaN.
    real(c_double), allocatable :: orthogonality(:)  !< Likewise.
    integer, allocatable :: backend(:)  !< The BATCHEIG_BACKEND_ that solved it.
    integer, allocatable :: device(:)  !< The CUDA ordinal of its GPU, or -1.
    logical, allocatable :: rerouted(:)  !< Whether the GPU that it was meant for was lost, failing or full.
    integer, allocatable :: solved_by(:)  !< The MPI rank that solved it, or -1 without `comm`.
    character(:), allocatable :: cause  !< CUDA's own text for the first failure of a device, or ''.
    real(c_double) :: stage_seconds(BATCHEIG_STAGE_STORE) = 0  !< By BATCHEIG_STAGE_, if the solver has `time_stages`.
    integer(c_int64_t) :: peak_workspace = 0  !< The most bytes that the call used on any one device.
    type(batcheig_device_load), allocatable :: loads(:)  !< The solver's GPUs in order, and then the CPU.
    integer :: transport = BATCHEIG_TRANSPORT_AUTO  !< With `comm`, what carried device arrays.
    integer(c_int64_t) :: sent = 0  !< With `comm`, the problems that this rank sent away.
    integer(c_int64_t) :: received = 0  !< With `comm`, those that it took in.
    integer(c_int64_t) :: bytes_sent = 0  !< With `comm`, the bytes that it sent.
  end type

contains

  ! Every array is allocated, also after a refusal.
  subroutine read_report(f, batch, problems, r)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    integer(c_int64_t), intent(in) :: problems
    type(batcheig_report), intent(out) :: r
    integer, allocatable :: rerouted(:)
    character(message_length) :: cause
    integer :: stage

    allocate (r%status(problems), r%stage(problems), r%matrix(problems), r%minor(problems), r%found(problems), &
      r%rank(problems), r%backend(problems), r%device(problems), r%solved_by(problems), rerouted(problems), source=-1)
    call give_outcomes(f, batch, r%status, r%found, r%device, r%matrix, cause)
    call read_outcomes(f, batch, batcheig_batch_get_stages, BATCHEIG_STAGE_NONE, r%stage)
    call read_outcomes(f, batch, batcheig_batch_get_minors, 0, r%minor)
    call read_outcomes(f, batch, batcheig_batch_get_ranks, 0, r%rank)
    call read_outcomes(f, batch, batcheig_batch_get_backends, BATCHEIG_BACKEND_AUTO, r%backend)
    call read_outcomes(f, batch, batcheig_batch_get_rerouted, 0, rerouted)
    call read_ratios(f, batch, batcheig_batch_get_residuals, problems, r%residual)
    call read_ratios(f, batch, batcheig_batch_get_orthogonalities, problems, r%orthogonality)
    call read_loads(f, batch, r%loads)
    r%rerouted = rerouted /= 0
    r%cause = trim(cause)
    if (.not. has_run(f)) return
    call check(f, batcheig_batch_get_peak_workspace(batch, r%peak_workspace))
    do stage = 1, size(r%stage_seconds)
      call check(f, batcheig_batch_get_stage_seconds(batch, stage, r%stage_seconds(stage)))
    end do
  end subroutine

  subroutine read_ratios(f, batch, getter, problems, ratios)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    procedure(ratio_getter) :: getter
    integer(c_int64_t), intent(in) :: problems
    real(c_double), allocatable, intent(out) :: ratios(:)

    allocate (ratios(problems), source=nan)
    if (has_run(f)) call check(f, getter(batch, problems, ratios))
  end subroutine

  subroutine read_loads(f, batch, loads)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    type(batcheig_device_load), allocatable, intent(out) :: loads(:)
    integer(c_int64_t) :: count, i
    integer(c_int32_t) :: lost

    count = 0
    if (has_run(f)) call check(f, batcheig_batch_get_device_count(batch, count))
    allocate (loads(count))
    do i = 1, count
      associate (load => loads(i))
        call check(f, batcheig_batch_get_device_load(batch, i - 1, load%device, load%problems, load%seconds, lost))
        load%lost = lost /= 0
      end associate
    end do
  end subroutine
end module
