! The body of batcheig_gpu_allocate, for an x of any rank.
    integer, intent(in) :: extents(:)
    logical, intent(in), optional :: pinned
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: memory

    nullify (x)
    call reserve(memory, rank(x), storage_size(x), extents, pinned, stat, errmsg)
    if (c_associated(memory)) call c_f_pointer(memory, x, extents(:rank(x)))
