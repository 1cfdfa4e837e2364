! The collective calls of batcheig/mpi.h. mpi_library.cpp finds them at run time, so that only their callers need MPI.
module batcheig_ranks
  use batcheig_c_interface
  use batcheig_failures
  use batcheig_outcomes, only: has_run, read_outcomes
  use batcheig_reports, only: batcheig_report
  use batcheig_views, only: view, address_of
  implicit none
  private
  public :: batcheig_mpi_options, batcheig_get_placement
  public :: solve_among_ranks, place_among_ranks, read_traffic, gather_values

  !> How a solve with `comm` moves problems. `transport` and `balance` must be the same on every rank.
  type :: batcheig_mpi_options
    integer :: transport = BATCHEIG_TRANSPORT_AUTO  !< What carries device arrays.
    integer :: balance = BATCHEIG_BALANCE_AUTO  !< When problems go to other ranks.
    real(c_double) :: bandwidth = 0  !< Bytes a second to another node; 0 takes the library's figure.
    integer(c_int64_t) :: buffer_limit = 0  !< Bytes for problems in transit; 0 is 1 GiB.
  end type

  abstract interface
    integer(c_int32_t) function mpi_solve(solver, comm, batch) bind(C)
      import
      type(c_ptr), value :: solver, batch
      integer(c_int), value :: comm
    end function

    integer(c_int32_t) function mpi_refuse(comm, reason) bind(C)
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: reason(*)
    end function

    integer(c_int32_t) function mpi_place(comm, options) bind(C)
      import
      integer(c_int), value :: comm
      type(c_ptr), value :: options
    end function

    integer(c_int32_t) function mpi_get_placement(comm, count, devices, threads, workspace_limit) bind(C)
      import
      integer(c_int), value :: comm
      integer(c_int64_t), intent(out) :: count, workspace_limit
      type(c_ptr), intent(out) :: devices
      integer(c_int32_t), intent(out) :: threads
    end function

    integer(c_int32_t) function mpi_allgather_values(comm, batch, count, values, stride, found) bind(C)
      import
      integer(c_int), value :: comm
      type(c_ptr), value :: batch, values, found
      integer(c_int64_t), value :: count, stride
    end function

    integer(c_int32_t) function mpi_set_code(batch, code) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), value :: code
    end function

    integer(c_int32_t) function mpi_set_bandwidth(batch, bytes_per_second) bind(C)
      import
      type(c_ptr), value :: batch
      real(c_double), value :: bytes_per_second
    end function

    integer(c_int32_t) function mpi_set_buffer_limit(batch, bytes) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int32_t) function mpi_get_transport(batch, transport) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), intent(out) :: transport
    end function

    integer(c_int32_t) function mpi_get_traffic(batch, sent, received, bytes) bind(C)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), intent(out) :: sent, received, bytes
    end function
  end interface

  interface
    type(c_funptr) function find_mpi_function(name, complaint) bind(C, name='batcheig_fortran_find_mpi_function')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: complaint
    end function
  end interface

contains

  ! A rank that has already failed must take part too, or the others would wait for ever.
  subroutine solve_among_ranks(f, solver, comm, batch, options)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: solver, batch
    integer, intent(in) :: comm
    type(batcheig_mpi_options), intent(in), optional :: options
    procedure(mpi_solve), pointer :: solve
    procedure(mpi_refuse), pointer :: refuse
    type(c_funptr) :: address
    integer(c_int32_t) :: code

    if (present(options)) call set_options(f, batch, options)
    if (failed(f)) then
      if (.not. found(f, 'batcheig_mpi_refuse_fortran', address)) return
      call c_f_procpointer(address, refuse)
      code = refuse(comm, trim(f%message)//c_null_char)
      f%code = BATCHEIG_SUCCESS  ! The library's message names the rank as well.
    else
      if (.not. found(f, 'batcheig_mpi_solve_fortran', address)) return
      call c_f_procpointer(address, solve)
      code = solve(solver, comm, batch)
    end if
    call check(f, code)
  end subroutine

  subroutine set_options(f, batch, options)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    type(batcheig_mpi_options), intent(in) :: options
    procedure(mpi_set_bandwidth), pointer :: set_bandwidth
    procedure(mpi_set_buffer_limit), pointer :: set_buffer_limit
    type(c_funptr) :: address

    call set_code(f, batch, 'batcheig_mpi_batch_set_transport', options%transport)
    call set_code(f, batch, 'batcheig_mpi_batch_set_balance', options%balance)
    if (.not. found(f, 'batcheig_mpi_batch_set_bandwidth', address)) return
    call c_f_procpointer(address, set_bandwidth)
    call check(f, set_bandwidth(batch, options%bandwidth))
    if (.not. found(f, 'batcheig_mpi_batch_set_buffer_limit', address)) return
    call c_f_procpointer(address, set_buffer_limit)
    call check(f, set_buffer_limit(batch, options%buffer_limit))
  end subroutine

  subroutine set_code(f, batch, setter, code)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    character(*), intent(in) :: setter
    integer, intent(in) :: code
    procedure(mpi_set_code), pointer :: set
    type(c_funptr) :: address

    if (.not. found(f, setter, address)) return
    call c_f_procpointer(address, set)
    call check(f, set(batch, code))
  end subroutine

  ! Completes a report that read_report has filled.
  subroutine read_traffic(f, batch, report)
    type(failure), intent(inout) :: f
    type(c_ptr), intent(in) :: batch
    type(batcheig_report), intent(inout) :: report
    procedure(outcome_getter), pointer :: get_solved_by
    procedure(mpi_get_transport), pointer :: get_transport
    procedure(mpi_get_traffic), pointer :: get_traffic
    type(c_funptr) :: address

    if (.not. has_run(f)) return
    if (.not. found(f, 'batcheig_mpi_batch_get_solved_by', address)) return
    call c_f_procpointer(address, get_solved_by)
    call read_outcomes(f, batch, get_solved_by, -1, report%solved_by)
    if (.not. found(f, 'batcheig_mpi_batch_get_transport', address)) return
    call c_f_procpointer(address, get_transport)
    call check(f, get_transport(batch, report%transport))
    if (.not. found(f, 'batcheig_mpi_batch_get_traffic', address)) return
    call c_f_procpointer(address, get_traffic)
    call check(f, get_traffic(batch, report%sent, report%received, report%bytes_sent))
  end subroutine

  ! all_w is contiguous. Its failure replaces that of a problem, which the caller can also read from info.
  subroutine gather_values(f, comm, batch, all_w)
    type(failure), intent(inout) :: f
    integer, intent(in) :: comm
    type(c_ptr), intent(in) :: batch
    type(view), intent(in) :: all_w
    procedure(mpi_allgather_values), pointer :: gather
    type(c_funptr) :: address
    integer(c_int32_t) :: code

    if (.not. found(f, 'batcheig_mpi_allgather_values_fortran', address)) return
    call c_f_procpointer(address, gather)
    code = gather(comm, batch, all_w%extent(2), address_of(all_w), all_w%extent(1), c_null_ptr)
    if (code == BATCHEIG_SUCCESS) return
    f%code = BATCHEIG_SUCCESS
    call fail(f, code, 'all_w is # x #:', from_c(batcheig_last_error()), all_w%extent(1:2))
  end subroutine

  !> This rank's share of its node, among the ranks of `comm`. It is collective.
  subroutine batcheig_get_placement(comm, devices, threads, workspace_limit, stat, errmsg)
    integer, intent(in) :: comm
    integer, allocatable, intent(out), optional :: devices(:)  !< The CUDA ordinals of its GPUs, perhaps none.
    integer, intent(out), optional :: threads
    integer(c_int64_t), intent(out), optional :: workspace_limit  !< Its bytes of a GPU that it shares, or 0.
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    procedure(mpi_get_placement), pointer :: get
    type(failure) :: f
    type(c_funptr) :: address
    type(c_ptr) :: first
    integer(c_int32_t), pointer :: ordinals(:)
    integer(c_int32_t) :: cores
    integer(c_int64_t) :: count, bytes

    if (found(f, 'batcheig_mpi_get_placement_fortran', address)) then
      call c_f_procpointer(address, get)
      call check(f, get(comm, count, first, cores, bytes))
    end if
    call conclude(f, stat, errmsg)
    if (failed(f)) return
    if (present(devices)) allocate (devices(count))
    if (present(devices) .and. count > 0) then
      call c_f_pointer(first, ordinals, [count])
      devices = ordinals
    end if
    if (present(threads)) threads = cores
    if (present(workspace_limit)) workspace_limit = bytes
  end subroutine

  subroutine place_among_ranks(f, comm, options)
    type(failure), intent(inout) :: f
    integer, intent(in) :: comm
    type(c_ptr), intent(in) :: options
    procedure(mpi_place), pointer :: place
    type(c_funptr) :: address

    if (.not. found(f, 'batcheig_mpi_place_fortran', address)) return
    call c_f_procpointer(address, place)
    call check(f, place(comm, options))
  end subroutine

  logical function found(f, name, address)
    type(failure), intent(inout) :: f
    character(*), intent(in) :: name
    type(c_funptr), intent(out) :: address
    type(c_ptr) :: complaint

    address = find_mpi_function(name//c_null_char, complaint)
    found = c_associated(address)
    if (.not. found) call fail(f, BATCHEIG_ERROR_BACKEND_UNAVAILABLE, 'comm needs libbatcheig_mpi:', from_c(complaint))
  end function
end module
