# Whoever links this adds a library with the public interface, and one of the two device_copy sources.
add_library(batcheig_test_support STATIC batch.cpp gates.cpp generator.cpp hard_cases.cpp matrix.cpp stored_matrix.cpp
  stored_stack.cpp strided_array.cpp)
target_link_libraries(batcheig_test_support PUBLIC batcheig_internal GTest::gtest PRIVATE batcheig_host_lapack)
# Kept apart, so that a test which calls no solver links without that library.
set_source_files_properties(batch.cpp stored_stack.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(gates_test gates_test.cpp device_copy_without_cuda.cpp)
target_link_libraries(gates_test PRIVATE batcheig_test_support batcheig::batcheig GTest::gtest_main)
add_test(NAME gates COMMAND gates_test)
