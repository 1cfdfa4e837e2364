add_executable(cpu_test cores_test.cpp stedc_test.cpp vector_kernels_test.cpp)
target_link_libraries(cpu_test PRIVATE batcheig_cpu batcheig_host_lapack OpenMP::OpenMP_CXX GTest::gtest_main)
add_test(NAME cpu COMMAND cpu_test)
