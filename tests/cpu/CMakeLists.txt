add_executable(cpu_test cores_test.cpp stedc_test.cpp tiny_test.cpp vector_kernels_test.cpp
  ../support/device_copy_without_cuda.cpp)
target_link_libraries(cpu_test PRIVATE
  batcheig_cpu batcheig_host_lapack batcheig_test_support OpenMP::OpenMP_CXX GTest::gtest_main)
set_target_properties(cpu_test PROPERTIES SHARES_LAPACK ON)
target_sources(cpu_test PRIVATE host_gemm_test.cpp $<TARGET_OBJECTS:batcheig_host_gemm>)
add_test(NAME cpu COMMAND cpu_test)

# It fails if a result misses a gate or depends on the threads.
if(TARGET batcheig-bench-stedc)
  add_test(NAME bench.stedc COMMAND batcheig-bench-stedc 3x1 5x40 1x300)
endif()
