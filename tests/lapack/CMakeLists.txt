# The rest of this folder is for pytest.
find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(lapack_linked_first linked_first.c)
target_link_libraries(lapack_linked_first PRIVATE batcheig::lapack LAPACK::LAPACK OpenMP::OpenMP_C Threads::Threads m)
add_test(NAME lapack.linked_first COMMAND lapack_linked_first)
set_tests_properties(lapack.linked_first PROPERTIES TIMEOUT 120 ENVIRONMENT BATCHEIG_REPORT=1
  PASS_REGULAR_EXPRESSION "batcheig: solved [1-9][0-9][0-9] problems" FAIL_REGULAR_EXPRESSION "failed")
