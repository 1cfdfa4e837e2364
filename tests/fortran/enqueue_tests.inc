! Kept factors and the stream-ordered call in SCALAR(wp), on the GPU of graphs.c if there is one.
  use, intrinsic :: iso_c_binding
  use batcheig
  use batcheig_gpu
  use support
  implicit none
  private
  public :: run

  interface
    logical(c_bool) function has_gpu() bind(C)
      import
    end function
    type(c_ptr) function device_memory(bytes) bind(C)
      import
      integer(c_size_t), value :: bytes
    end function
    type(c_ptr) function new_stream() bind(C)
      import
    end function
    subroutine begin_capture(stream) bind(C)
      import
      type(c_ptr), value :: stream
    end subroutine
    type(c_ptr) function end_capture(stream) bind(C)
      import
      type(c_ptr), value :: stream
    end function
    subroutine replay(graph) bind(C)
      import
      type(c_ptr), value :: graph
    end subroutine
  end interface

  integer, parameter :: ld = 20, nk = 3, bands = 4
  SCALAR(wp), parameter :: junk = 7777
  logical, parameter :: is_complex = storage_size(junk) > storage_size(0.0_wp)

  complex(dp) :: a(ld, ld, nk), b(ld, ld, nk)
  SCALAR(wp) :: psi(ld, bands, nk)
  real(wp) :: e(bands, nk)
  integer :: info(nk)
  SCALAR(wp), pointer :: h_d(:, :, :), s_d(:, :, :), psi_d(:, :, :)
  real(wp), pointer :: e_d(:, :)
  integer, pointer :: info_d(:), n_d(:), m_d(:)
  type(c_ptr) :: stream

contains

  subroutine run()
    call c_f_pointer(scalars(ld*ld*nk), h_d, [ld, ld, nk])
    call c_f_pointer(scalars(ld*ld*nk), s_d, [ld, ld, nk])
    call c_f_pointer(scalars(ld*bands*nk), psi_d, shape(psi))
    call c_f_pointer(scalars(bands*nk), e_d, shape(e))
    call c_f_pointer(scalars(nk), info_d, [nk])
    call c_f_pointer(scalars(nk), n_d, [nk])
    call c_f_pointer(scalars(nk), m_d, [nk])
    stream = new_stream()
    print '(2a)', 'the arrays are on the ', trim(merge('device', 'host  ', has_gpu()))

    call enqueues_a_stack(5)
    call enqueues_a_stack(18)
    call takes_every_type_and_a_shared_b()
    call follows_sizes_that_change()
    call keeps_factors()
  end subroutine

  type(c_ptr) function scalars(count)
    integer, intent(in) :: count
    scalars = device_memory(count*c_sizeof(junk))
  end function

  ! Problem k has the eigenvalues k + 1, k + 2, ... All but the named triangle is junk.
  subroutine prepare(n, uplo)
    integer, intent(in) :: n(nk)
    character, intent(in) :: uplo
    SCALAR(wp) :: h(ld, ld, nk), s(ld, ld, nk)
    integer :: i, j, k

    h = junk
    s = junk
    do k = 1, nk
      call make_problem(a(:n(k), :n(k), k), b(:n(k), :n(k), k), k, is_complex)
      do concurrent(i=1:n(k), j=1:n(k), merge(i >= j, i <= j, uplo == 'L'))
        h(i, j, k) = FROM_DOUBLE_COMPLEX(a(i, j, k))
        s(i, j, k) = FROM_DOUBLE_COMPLEX(b(i, j, k))
      end do
    end do
    call batcheig_gpu_upload(h_d, h)
    call batcheig_gpu_upload(s_d, s)
    call spoil_outputs()
  end subroutine

  subroutine spoil_outputs()
    psi = junk
    e = real(junk)
    info = -9
    call batcheig_gpu_upload(psi_d, psi)
    call batcheig_gpu_upload(e_d, e)
    call batcheig_gpu_upload(info_d, info)
  end subroutine

  subroutine fetch()
    call batcheig_gpu_synchronize()
    call batcheig_gpu_download(psi, psi_d)
    call batcheig_gpu_download(e, e_d)
    call batcheig_gpu_download(info, info_d)
  end subroutine

  ! Problem k has m pairs from il on, and nothing else of its outputs is written.
  logical function solved(k, n, il, m)
    integer, intent(in) :: k, n, il, m

    solved = all(abs([e(m + 1:, k), abs(psi(n + 1:, :, k)), abs(psi(:, m + 1:, k))] - junk) <= 0)
    if (m > 0) solved = solved .and. solves(a(:n, :n, k), b(:n, :n, k), k, il, real(e(:m, k), dp), &
      cmplx(psi(:n, :m, k), kind=dp), real(epsilon(e), dp))
  end function

  logical function all_solved(n, il)
    integer, intent(in) :: n, il
    integer :: k
    all_solved = all([(solved(k, n, il, bands), k=1, nk)])
  end function

  subroutine enqueues_a_stack(n)
    integer, intent(in) :: n
    real(wp) :: expected(bands, nk)
    integer :: stat

    call prepare([n, n, n], 'U')
    call batcheig_enqueue(h_d(:n, :n, :), s_d(:n, :n, :), e_d, psi_d, info_d, il=2, iu=5, uplo='U', stream=stream)
    call fetch()
    call expect(all(info == 0) .and. all_solved(n, 2), 'a range of pairs, from the upper triangle')

    expected = e
    call spoil_outputs()
    call batcheig_gpu_upload(s_d(2:2, 2, 2), [-junk])
    call batcheig_enqueue(h_d(:n, :n, :), s_d(:n, :n, :), e_d, info=info_d, il=2, iu=5, uplo='U', stat=stat)
    call fetch()
    call expect(stat == 0 .and. all(info == [0, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE, 0]), 'a problem fails alone')
    call expect(all(abs(e(:, ::2) - expected(:, ::2)) < 1e3*epsilon(e)), 'eigenvalues alone')
  end subroutine

  subroutine takes_every_type_and_a_shared_b()
    integer, parameter :: n = 6
    complex(dp) :: operator(n, n), x(n, bands)
    integer :: itype

    call prepare([n, n, n], 'L')
    do itype = 2, 3
      call batcheig_enqueue(h_d(:n, :n, :), s_d(:n, :n, 1:1), e_d, psi_d, info_d, iu=bands, itype=itype, stream=stream)
      call fetch()
      operator = merge(matmul(a(:n, :n, nk), b(:n, :n, 1)), matmul(b(:n, :n, 1), a(:n, :n, nk)), itype == 2)
      x = psi(:n, :, nk)
      call expect(all(info == 0) .and. all(sum(abs(x), 1) > 0.5) .and. &
        all(abs(matmul(operator, x) - x*spread(e(:, nk), 1, n)) < 1e3*epsilon(e)), 'types 2 and 3 with a shared B')
    end do
  end subroutine

  ! One graph serves all sizes on a GPU. Without one, the call is made again.
  subroutine follows_sizes_that_change()
    SCALAR(wp), pointer :: workspace(:)
    integer(c_int64_t) :: elements
    type(c_ptr) :: graph

    call batcheig_get_workspace_size(elements, h_d, s_d, e_d, psi_d, n_d, m_d)
    call expect((elements > 0) .eqv. has_gpu(), 'only a GPU needs workspace')
    call c_f_pointer(scalars(int(elements) + 1), workspace, [elements + 1])
    call set_sizes([ld, 1, 7], [bands, 1, 0])
    call enqueue()
    call fetch()
    call expect(all(info == 0) .and. solved(1, ld, 1, bands) .and. solved(2, 1, 1, 1) .and. solved(3, 7, 1, 0), 'sizes')

    call set_sizes([3, 0, 17], [2, 2, 3])
    if (has_gpu()) then
      call begin_capture(stream)
      call enqueue()
      graph = end_capture(stream)
      call fetch()
      call expect(all(info == -9), 'a captured call does no work yet')
    end if
    call again()
    call expect(all(info == 0) .and. solved(1, 3, 1, 2) .and. solved(2, 0, 1, 0) .and. solved(3, 17, 1, 3), 'new sizes')

    call set_sizes([9, 9, 9], [bands + 1, bands, bands])
    call batcheig_gpu_upload(n_d(3:), [ld + 1])
    call again()
    call expect(all(info == [BATCHEIG_STATUS_INVALID_SIZE, 0, BATCHEIG_STATUS_INVALID_SIZE]) .and. &
      solved(2, 9, 1, bands), 'a size beyond its bound fails that problem alone')

  contains

    subroutine enqueue()
      call batcheig_enqueue(h_d, s_d, e_d, psi_d, info_d, n_d, m_d, workspace=workspace(2:), stream=stream)
    end subroutine

    subroutine again()
      if (has_gpu()) then
        call replay(graph)
      else
        call enqueue()
      end if
      call fetch()
    end subroutine
  end subroutine

  subroutine set_sizes(n, m)
    integer, intent(in) :: n(nk), m(nk)
    call prepare(n, 'L')
    call batcheig_gpu_upload(n_d, n)
    call batcheig_gpu_upload(m_d, m)
  end subroutine

  subroutine keeps_factors()
    integer, parameter :: n = 7, orders(nk) = [5, 17, 4]
    type(batcheig_factor) :: factors(nk)
    type(batcheig_problem) :: problems(nk)
    integer :: k

    call prepare([n, n, n], 'U')
    call batcheig_factorise(s_d(:n, :n, :), factors, uplo='U')
    call batcheig_solve(h_d(:n, :n, :), w=e_d, z=psi_d, iu=bands, uplo='U', factors=factors)
    call fetch()
    call expect(all_solved(n, 1), 'factors stand in for B')

    call spoil_outputs()
    call batcheig_enqueue(h_d(:n, :n, :), w=e_d, z=psi_d, info=info_d, iu=bands, uplo='U', factors=factors(2:2))
    call fetch()
    call expect(all(info == 0) .and. solved(2, n, 1, bands), 'one factor serves all problems')

    call set_sizes(orders, [0, 0, 0])
    call batcheig_factorise(s_d, factors, info, n=orders)
    call batcheig_enqueue(h_d, w=e_d, z=psi_d, info=info_d, n=n_d, iu=bands, factors=factors, stream=stream)
    call fetch()
    call expect(all(info == 0) .and. all([(solved(k, orders(k), 1, bands), k=1, nk)]), 'new factors of several orders')

    call prepare(orders, 'L')
    do k = 1, nk
      problems(k) = batcheig_problem(h_d(:, :, k), s_d(:, :, k), e_d(:, k), psi_d(:, :, k), n=orders(k), iu=bands)
    end do
    call batcheig_factorise(problems, factors)
    call batcheig_gpu_copy(s_d, h_d)
    call batcheig_solve(problems, factors=factors)
    call fetch()
    call expect(all([(solved(k, orders(k), 1, bands), k=1, nk)]), 'the factors of a list, whose B is then not read')
    call batcheig_factor_destroy(factors)
  end subroutine
