! The body of batcheig_gpu_free, for an x of any rank.
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical :: released

    call release(view_of(x), released, stat, errmsg)
    if (released) nullify (x)
