# The real survey of the GPUs, as built for compute capability 9.0, takes the place of the emulator's.
add_library(survey_for_sm_90 OBJECT
  ${PROJECT_SOURCE_DIR}/src/cuda/runtime/gpus.cpp ${PROJECT_SOURCE_DIR}/kernels/architectures.cu)
set_target_properties(survey_for_sm_90 PROPERTIES CUDA_ARCHITECTURES 90 CUDA_RUNTIME_LIBRARY None UNITY_BUILD OFF)
target_link_libraries(survey_for_sm_90 PUBLIC batcheig_internal CUDA::cudart ${CMAKE_DL_LIBS})

add_executable(emulated_diagnosis_test diagnosis_test.cpp)
set_target_properties(emulated_diagnosis_test PROPERTIES CUDA_RUNTIME_LIBRARY None)
target_link_libraries(emulated_diagnosis_test
  PRIVATE survey_for_sm_90 batcheig_api batcheig_cuda_emulated GTest::gtest_main)
add_test(NAME emulated_diagnosis COMMAND emulated_diagnosis_test)
set_tests_properties(emulated_diagnosis PROPERTIES ENVIRONMENT BATCHEIG_EMULATION_DEVICES=2 LABELS emulated)

# What only real CUDA can show. The tests skip themselves where there is no GPU.
add_executable(gpu_test service_test.cpp streams_test.cpp trap.cu ../support/device_copy.cpp
  ${PROJECT_SOURCE_DIR}/bench/cuda/foreign_blocks.cu)
target_link_libraries(gpu_test
  PRIVATE batcheig_test_support batcheig::batcheig batcheig_cuda_runtime CUDA::cudart_static OpenMP::OpenMP_CXX
  GTest::gtest_main)
add_test(NAME gpu COMMAND gpu_test)
