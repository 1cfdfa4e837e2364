# The program that sanitize.py runs. It holds the library itself, at the fixed addresses that nm prints.
function(add_every_kernel_test name backend)
  set(usable_gpus _ZN8batcheig4cuda7runtime11usable_gpusEv)
  add_executable(${name} smaller_gpu.cpp ${ARGN})
  target_compile_definitions(${name} PRIVATE USABLE_GPUS="${usable_gpus}")
  target_link_libraries(${name} PRIVATE every_kernel_cases batcheig_api ${backend} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES SHARES_LAPACK ON)
  target_link_options(${name} PRIVATE -no-pie LINKER:--wrap=${usable_gpus})
endfunction()

add_library(every_kernel_cases OBJECT every_kernel_test.cpp)
target_link_libraries(every_kernel_cases PUBLIC batcheig_test_support)

# With the multiprocessors of an H100, the emulator makes the choices that an H100 does.
add_every_kernel_test(emulated_every_kernel_test batcheig_cuda_emulated ../emulation/device_copy.cpp)
add_test(NAME emulated_every_kernel
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sanitize.py --tool none $<TARGET_FILE:emulated_every_kernel_test>)
set_tests_properties(emulated_every_kernel PROPERTIES ENVIRONMENT BATCHEIG_EMULATION_MULTIPROCESSORS=132 LABELS emulated)

if(NOT BATCHEIG_CUDA)
  return()
endif()

add_every_kernel_test(every_kernel_test batcheig_cuda
  logged_launch.cpp ../support/device_copy.cpp ../emulation/launch_log.cpp)
target_include_directories(every_kernel_test PRIVATE ../emulation/include)
target_link_libraries(every_kernel_test PRIVATE CUDA::cudart_static)
target_link_options(every_kernel_test PRIVATE LINKER:--wrap=cudaLaunchKernelExC)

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
