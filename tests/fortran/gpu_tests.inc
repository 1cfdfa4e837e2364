! batcheig_gpu in SCALAR(wp), against the intrinsics. Only the module touches the device arrays.
  use, intrinsic :: iso_c_binding, only: c_ptr
  use batcheig_gpu
  use support
  implicit none
  private
  public :: run

  integer, parameter :: n = 8, nk = 3
  character, parameter :: ops(3) = ['N', 't', 'C']

  SCALAR(wp), dimension(n, n, nk) :: a, b, c
  SCALAR(wp), pointer, dimension(:, :, :) :: a_d, b_d, c_d
  SCALAR(wp) :: alpha, beta

contains

  subroutine run()
    call carries_integers()
    alpha = FROM_DOUBLE_COMPLEX((0.75_dp, -0.5_dp))
    beta = FROM_DOUBLE_COMPLEX((-1.25_dp, 0.25_dp))
    call batcheig_gpu_select(0)
    call batcheig_gpu_allocate(a_d, shape(a))
    call batcheig_gpu_allocate(b_d, shape(b))
    call batcheig_gpu_allocate(c_d, shape(c))
    call copies_sections()
    call works_on_a_stream()
    call multiplies()
    call adds()
    call takes_inner_products()
    call batcheig_gpu_free(a_d)
    call batcheig_gpu_free(b_d)
    call batcheig_gpu_free(c_d)
    call expect(.not. associated(a_d), 'free nullifies')
  end subroutine

  subroutine prepare()
    a = reshape(FROM_DOUBLE_COMPLEX(random_matrix(n, n*nk)), shape(a))
    b = reshape(FROM_DOUBLE_COMPLEX(random_matrix(n, n*nk)), shape(b))
    c = reshape(FROM_DOUBLE_COMPLEX(random_matrix(n, n*nk)), shape(c))
    call batcheig_gpu_upload(a_d, a)
    call batcheig_gpu_upload(b_d, b)
    call batcheig_gpu_upload(c_d, c)
  end subroutine

  ! The whole of c, so that what lies around a section is compared too.
  subroutine expect_c(behaviour)
    character(*), intent(in) :: behaviour
    SCALAR(wp) :: downloaded(n, n, nk)

    call batcheig_gpu_download(downloaded, c_d)
    call expect(all(abs(downloaded - c) <= 4*n*epsilon(0.0_wp)), behaviour)
  end subroutine

  function op(x, letter)
    SCALAR(wp), intent(in) :: x(:, :)
    character, intent(in) :: letter
    SCALAR(wp), allocatable :: op(:, :)

    op = x
    if (letter == 't') op = transpose(x)
    if (letter == 'C') op = FROM_DOUBLE_COMPLEX(conjg(cmplx(transpose(x), kind=dp)))
  end function

  ! The shape of the x whose op(x) has this one.
  function before(letter, rows, columns)
    character, intent(in) :: letter
    integer, intent(in) :: rows, columns
    integer :: before(2)
    before = merge([rows, columns], [columns, rows], letter == 'N')
  end function

  subroutine copies_sections()
    call prepare()
    call batcheig_gpu_upload(c_d(2:4, :, :), a(5:7, :, :))
    c(2:4, :, :) = a(5:7, :, :)
    call expect_c('some rows of every column')
    call batcheig_gpu_upload(c_d(:, 2:4, :), b(:, :3, :))
    c(:, 2:4, :) = b(:, :3, :)
    call expect_c('some columns of every matrix')
    call batcheig_gpu_copy(c_d(:5, ::2, nk:1:-1), a_d(3:7, 5:, :))
    c(:5, ::2, nk:1:-1) = a(3:7, 5:, :)
    call expect_c('blocks, with a stride and in reverse')
    call batcheig_gpu_copy(c_d(:, :2, nk:1:-1), b_d(:, 3:4, :))
    c(:, :2, nk:1:-1) = b(:, 3:4, :)
    call expect_c('whole columns, in reverse')
    call batcheig_gpu_copy(c_d(7, 7:7, 1), a_d(1:1, 1, 1))
    call batcheig_gpu_copy(c_d(1:1, 2:2, :), c_d(2:2, 1:1, :))
    call batcheig_gpu_copy(c_d(:0, :, :), a_d(:0, :, :))
    c(7, 7, 1) = a(1, 1, 1)
    c(1, 2, :) = c(2, 1, :)
    call expect_c('one element, one of each matrix, and none')
    call batcheig_gpu_download(a(2:6, 3:4, 2), b_d(:5, :2, 1))
    call expect(all(abs(a(2:6, 3:4, 2) - b(:5, :2, 1)) <= 0), 'a download with leading dimensions')
  end subroutine

  subroutine works_on_a_stream()
    SCALAR(wp), pointer :: pinned(:, :)
    type(c_ptr) :: stream

    call prepare()
    call batcheig_gpu_allocate(pinned, [n, n], pinned=.true.)
    call batcheig_gpu_stream_create(stream)
    pinned = a(:, :, 1)
    call batcheig_gpu_upload(a_d(:, :, 2), pinned, stream)
    call batcheig_gpu_gemm(a_d(:, :, 2), b_d(:, :, 1), c_d(:, :, 1), stream=stream)
    call batcheig_gpu_geam(c_d(:, :, 1), b_d(:, :, 2), c_d(:, :, 2), stream=stream)
    call batcheig_gpu_download(pinned, c_d(:, :, 2), stream)
    call batcheig_gpu_synchronize(stream)
    call expect(all(abs(pinned - matmul(a(:, :, 1), b(:, :, 1)) - b(:, :, 2)) <= 4*n*epsilon(0.0_wp)), &
      'work on a stream runs in order')
    call batcheig_gpu_stream_destroy(stream)
    call batcheig_gpu_free(pinned)
  end subroutine

  subroutine multiplies()
    integer :: i, j, k, x(2), y(2)

    do i = 1, size(ops)
      do j = 1, size(ops)
        call prepare()
        x = before(ops(i), 3, 7)
        y = before(ops(j), 7, 5)
        call batcheig_gpu_gemm(a_d(:x(1), :x(2), :), b_d(:y(1), :y(2), :), c_d(2:4, :5, :), ops(i), ops(j), alpha, beta)
        do k = 1, nk
          c(2:4, :5, k) = alpha*matmul(op(a(:x(1), :x(2), k), ops(i)), op(b(:y(1), :y(2), k), ops(j))) &
            + beta*c(2:4, :5, k)
        end do
        call expect_c('gemm '//ops(i)//ops(j))
      end do
    end do

    call batcheig_gpu_gemm(a_d(:, :, 2:2), b_d, c_d)
    c = reshape(matmul(a(:, :, 2), reshape(b, [n, n*nk])), shape(c))
    call expect_c('gemm uses a single matrix for every product')
    call batcheig_gpu_gemm(a_d(:, :, 1), b_d(:, 1:1, 1), c_d(:, 2:2, 3))
    c(:, 2, 3) = matmul(a(:, :, 1), b(:, 1, 1))
    call expect_c('gemm of a single column')
    call batcheig_gpu_gemm(a_d(:, :0, :), b_d(:0, :, :), c_d, beta=beta)
    c = beta*c
    call expect_c('an empty product only scales c')
  end subroutine

  subroutine adds()
    integer :: i, j, k, x(2), y(2)

    do i = 1, size(ops)
      do j = 1, size(ops)
        call prepare()
        x = before(ops(i), 3, 5)
        y = before(ops(j), 3, 5)
        call batcheig_gpu_geam(a_d(:x(1), :x(2), :), b_d(:y(1), :y(2), :1), c_d(2:4, :5, :), ops(i), ops(j), alpha, beta)
        do k = 1, nk
          c(2:4, :5, k) = alpha*op(a(:x(1), :x(2), k), ops(i)) + beta*op(b(:y(1), :y(2), 1), ops(j))
        end do
        call expect_c('geam '//ops(i)//ops(j))
      end do
    end do

    call batcheig_gpu_geam(c_d, b_d, c_d, beta=beta)
    c = c + beta*b
    call expect_c('geam in place')
    call batcheig_gpu_geam(a_d(:, 1, 1), c_d(:, 2, 2), c_d(:, 2, 2), alpha=alpha)
    c(:, 2, 2) = alpha*a(:, 1, 1) + c(:, 2, 2)
    call expect_c('geam of vectors')
    call batcheig_gpu_geam(c_d, c=c_d, alpha=alpha)
    c = alpha*c
    call expect_c('geam without b scales')
    call batcheig_gpu_geam(a_d(:2, :, 1), c=c_d(:, :2, 1), transa='C')
    c(:, :2, 1) = op(a(:2, :, 1), 'C')
    call expect_c('geam without b transposes')
  end subroutine

  subroutine takes_inner_products()
    real(wp), parameter :: tolerance = size(a)*epsilon(0.0_wp)
    SCALAR(wp) :: product

    call prepare()
    call batcheig_gpu_dot(a_d(2, :, 1), b_d(:, 3, 2), product)
    call expect(abs(product - dot_product(a(2, :, 1), b(:, 3, 2))) <= tolerance, 'dot of a row and a column')
    call batcheig_gpu_dot(a_d, b_d, product)
    call expect(abs(product - dot_product([a], [b])) <= tolerance, 'dot of whole arrays')
    call batcheig_gpu_dot(a_d(:0, 1, 1), b_d(:0, 1, 1), product)
    call expect(abs(product) <= 0, 'dot of nothing')
  end subroutine

  subroutine carries_integers()
    integer, pointer :: x(:)
    integer :: back(2)

    call batcheig_gpu_allocate(x, [3])
    call batcheig_gpu_upload(x, [4, 5, 6])
    call batcheig_gpu_download(back, x(2:))
    call batcheig_gpu_free(x)
    call expect(all(back == [5, 6]) .and. .not. associated(x), 'integer arrays')
  end subroutine
