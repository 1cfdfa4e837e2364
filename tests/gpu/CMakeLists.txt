# What only real CUDA can show. The tests skip themselves where there is no GPU.
add_executable(gpu_test service_test.cpp trap.cu)
target_link_libraries(gpu_test
  PRIVATE batcheig::batcheig batcheig_cuda_runtime batcheig_internal CUDA::cudart_static OpenMP::OpenMP_CXX GTest::gtest_main)
add_test(NAME gpu COMMAND gpu_test)
