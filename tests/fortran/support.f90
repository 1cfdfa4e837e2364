! Problems whose eigenvalues are known, and the checks of the Fortran tests.
module support
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: dp, expect, expect_refusal, finish, make_problem, solves, random_matrix

  integer :: checks = 0, failures = 0

contains

  subroutine expect(condition, behaviour)
    logical, intent(in) :: condition
    character(*), intent(in) :: behaviour

    checks = checks + 1
    if (condition) return
    failures = failures + 1
    print '(2a)', 'FAILED: ', behaviour
  end subroutine

  subroutine expect_refusal(stat, errmsg, expected)
    use batcheig, only: BATCHEIG_ERROR_INVALID_ARGUMENT
    integer, intent(in) :: stat
    character(*), intent(inout) :: errmsg
    character(*), intent(in) :: expected

    call expect(stat == BATCHEIG_ERROR_INVALID_ARGUMENT .and. errmsg == expected, &
      'refuses with "'//expected//'", and not "'//trim(errmsg)//'"')
    errmsg = ''
  end subroutine

  subroutine finish()
    print '(i0, a, i0, a)', checks - failures, ' of ', checks, ' checks passed'
    if (failures > 0) error stop 1
  end subroutine

  function random_matrix(rows, columns) result(x)
    integer, intent(in) :: rows, columns
    complex(dp) :: x(rows, columns)
    real(dp) :: parts(rows, columns, 2)

    call random_number(parts)
    x = cmplx(parts(:, :, 1) - 0.5_dp, parts(:, :, 2) - 0.5_dp, dp)
  end function

  ! A = G diag(1, 2, ...) G^H + shift B and B = G G^H, for a G near the identity. Eigenvalue i is shift + i.
  subroutine make_problem(a, b, shift, is_complex)
    complex(dp), intent(out) :: a(:, :), b(:, :)
    integer, intent(in) :: shift
    logical, intent(in) :: is_complex
    complex(dp) :: g(size(a, 1), size(a, 1))
    integer :: n, i

    n = size(a, 1)
    g = random_matrix(n, n)/n
    if (.not. is_complex) g = real(g)
    do i = 1, n
      g(i, i) = g(i, i) + 1
    end do
    b = matmul(g, conjg(transpose(g)))
    a = matmul(g*spread([(shift + i, i=1, n)], 1, n), conjg(transpose(g)))
  end subroutine

  ! The gates of docs/accuracy.md for consecutive pairs of such a problem, with its condition number taken as 1.
  logical function solves(a, b, shift, il, w, z, eps)
    complex(dp), intent(in) :: a(:, :), b(:, :), z(:, :)
    integer, intent(in) :: shift, il
    real(dp), intent(in) :: w(:), eps
    complex(dp) :: gram(size(w), size(w))
    real(dp) :: unit, largest
    integer :: i

    unit = size(a, 1)*eps
    largest = shift + size(a, 1)
    gram = matmul(conjg(transpose(z)), matmul(b, z))
    do i = 1, size(w)
      gram(i, i) = gram(i, i) - 1
    end do
    solves = all(abs(w - [(shift + il + i, i=0, size(w) - 1)]) <= 10*unit*largest) .and. all(abs(gram) < 1) .and. &
      norm(gram) <= 30*unit .and. &
      norm(matmul(a, z) - matmul(b, z)*spread(w, 1, size(z, 1))) <= 5*unit*(norm(a) + largest*norm(b))*norm(z)
  end function

  real(dp) function norm(x)
    complex(dp), intent(in) :: x(:, :)
    norm = maxval(sum(abs(x), dim=1))
  end function
end module
