! The views of arrays of SCALAR(wp), whose elements have `bits` bits.
! Standard Fortran tells an array's strides only through the addresses of its elements.

  type(view) function view_1(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:)
    integer(c_int64_t) :: i(1), j(1)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1))), [c_loc(x(j(1)))])
    end if
  end function

  type(view) function view_2(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:, :)
    integer(c_int64_t) :: i(2), j(2)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1), i(2))), [c_loc(x(j(1), i(2))), c_loc(x(i(1), j(2)))])
    end if
  end function

  type(view) function view_3(x) result(v)
    SCALAR(wp), intent(in), pointer :: x(:, :, :)
    integer(c_int64_t) :: i(3), j(3)

    v = view()
    if (.not. associated(x)) return
    i = lbound(x, kind=c_int64_t)
    j = min(i + 1, ubound(x, kind=c_int64_t))
    if (size(x, kind=c_int64_t) == 0) then
      v = measured_view(bits, shape(x, c_int64_t))
    else
      v = measured_view(bits, shape(x, c_int64_t), c_loc(x(i(1), i(2), i(3))), &
        [c_loc(x(j(1), i(2), i(3))), c_loc(x(i(1), j(2), i(3))), c_loc(x(i(1), i(2), j(3)))])
    end if
  end function
