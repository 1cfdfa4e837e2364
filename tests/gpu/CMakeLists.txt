# What only real CUDA can show. The tests skip themselves where there is no GPU.
add_executable(gpu_test service_test.cpp streams_test.cpp trap.cu ../support/device_copy.cpp
  ${PROJECT_SOURCE_DIR}/bench/cuda/foreign_blocks.cu)
target_link_libraries(gpu_test
  PRIVATE batcheig_test_support batcheig::batcheig batcheig_cuda_runtime CUDA::cudart_static OpenMP::OpenMP_CXX
  GTest::gtest_main)
add_test(NAME gpu COMMAND gpu_test)
