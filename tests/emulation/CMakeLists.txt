# The GPU, emulated on the host, so that the kernels' own source and the CUDA backend run where there is none.
# Nothing here needs the CUDA toolkit.

find_package(Boost REQUIRED COMPONENTS context)

# Whoever links this finds its kernels/hardware before the real one.
add_library(batcheig_emulator STATIC capture.cpp configuration.cpp grid.cpp guarded_memory.cpp launch_log.cpp)
target_include_directories(batcheig_emulator BEFORE PUBLIC include)
target_link_libraries(batcheig_emulator PUBLIC batcheig_internal PRIVATE Boost::context)

# A pattern, since a build without CUDA never reads kernels/CMakeLists.txt.
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cu ${PROJECT_SOURCE_DIR}/kernels/*.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
add_library(batcheig_kernels_emulated STATIC ${kernel_sources})
set_target_properties(batcheig_kernels_emulated PROPERTIES UNITY_BUILD OFF)
target_link_libraries(batcheig_kernels_emulated PRIVATE batcheig_emulator)
# -O3 takes much longer over the kernels' templates, and the time goes to switching fibers anyway.
target_compile_options(batcheig_kernels_emulated PRIVATE $<$<CONFIG:Release>:-O2> -fno-strict-aliasing)

add_library(batcheig_cuda_emulated STATIC gpus.cpp memory_map.cpp runtime.cpp)
# Kept apart, so that a test can link the real one instead.
set_source_files_properties(gpus.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(batcheig_cuda_emulated
  PUBLIC batcheig_emulator PRIVATE batcheig_cuda_portable batcheig_kernels_emulated)

# The whole library, with emulation/controls.h besides. Python loads it through BATCHEIG_LIBRARY.
batcheig_add_shared_library(batcheig_emulated CUDA_BACKEND batcheig_cuda_emulated)

function(add_test_in_both_orders name)
  foreach(order forward reverse)
    add_test(NAME ${name}.${order} COMMAND ${ARGN})
    set_tests_properties(${name}.${order} PROPERTIES ENVIRONMENT BATCHEIG_EMULATION_ORDER=${order} LABELS emulated)
  endforeach()
endfunction()

add_executable(emulator_test emulator_test.cpp)
target_link_libraries(emulator_test PRIVATE batcheig_emulator GTest::gtest_main Threads::Threads)
add_test_in_both_orders(emulator emulator_test)

add_executable(cuda_backend_test arena_pool_test.cpp backend_test.cpp grouping_test.cpp service_test.cpp
  staging_test.cpp)
target_link_libraries(cuda_backend_test PRIVATE batcheig_api batcheig_cuda_emulated GTest::gtest_main)
add_test(NAME cuda_backend COMMAND cuda_backend_test)
set_tests_properties(cuda_backend PROPERTIES
  ENVIRONMENT "BATCHEIG_EMULATION_DEVICES=2;BATCHEIG_EMULATION_MEMORY_BYTES=67108864" LABELS emulated)

add_executable(emulated_streams_test device_copy.cpp streams_test.cpp)
target_include_directories(emulated_streams_test PRIVATE include)
target_link_libraries(emulated_streams_test PRIVATE batcheig_test_support batcheig_emulated GTest::gtest_main)
add_test(NAME emulated_streams COMMAND emulated_streams_test)
set_tests_properties(emulated_streams PROPERTIES LABELS emulated ENVIRONMENT
  "BATCHEIG_EMULATION_DEVICES=2;BATCHEIG_EMULATION_MEMORY_BYTES=67108864;BATCHEIG_EMULATION_SPARE_MULTIPROCESSORS=3")

add_executable(emulated_conformance_test device_copy.cpp)
set_property(SOURCE device_copy.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(emulated_conformance_test PRIVATE conformance_cases batcheig_emulated GTest::gtest_main)
# The host's stedc leaves no kernel that the device's does not run too, so one order does for it.
foreach(scalar float32 float64 complex64 complex128)
  add_test_in_both_orders(emulated_conformance.${scalar}
    emulated_conformance_test --gtest_filter=Conformance.*/cuda_device_${scalar})
  add_test(NAME emulated_conformance.${scalar}.stacks
    COMMAND emulated_conformance_test --gtest_filter=Stacks.*/cuda_device_${scalar})
  add_test(NAME emulated_conformance.${scalar}.host_stedc
    COMMAND emulated_conformance_test --gtest_filter=Conformance.*/cuda_host_${scalar})
endforeach()

# Two stages, forced on small problems.
function(add_two_stage_test name scalar tests)
  list(TRANSFORM tests APPEND /cuda_device_${scalar})
  list(JOIN tests : filter)
  add_test(NAME emulated_two_stage.${name} COMMAND emulated_conformance_test --gtest_filter=${filter})
  set_tests_properties(emulated_two_stage.${name} PROPERTIES ENVIRONMENT "BATCHEIG_TWO_STAGE=1;${ARGN}" LABELS emulated)
endfunction()
set(band_tests Conformance.*Band* Conformance.*PanelsLackRank Conformance.APenalty* Conformance.HugePadding*)
foreach(scalar float32 complex128)
  add_two_stage_test(${scalar} ${scalar} "${band_tests};*.FailsProblemsWithNan*;*.EnqueueTakesSizesInAnyOrder*"
    BATCHEIG_EMULATION_SHARED_BYTES=101376)
endforeach()
foreach(scalar float64 complex64)
  add_two_stage_test(${scalar} ${scalar} "${band_tests};*.SolvesOrdersOfSeveralPanels;*.RepeatsBitForBit*"
    BATCHEIG_EMULATION_ORDER=reverse)
endforeach()
add_two_stage_test(requests float64 "*.SolvesTypesTwoAndThree;*.FindsThePairsInAnInterval;*.DropsTheDependentPart*")
add_two_stage_test(one_multiprocessor float64 *.SolvesAProblemWithTallPanels BATCHEIG_EMULATION_MULTIPROCESSORS=1)

# The least shared memory of any supported GPU, in the type that needs most.
add_test(NAME emulated_conformance.99_kib
  COMMAND emulated_conformance_test --gtest_filter=Conformance.*/cuda_device_complex128)
set_tests_properties(emulated_conformance.99_kib PROPERTIES ENVIRONMENT BATCHEIG_EMULATION_SHARED_BYTES=101376)

# With more multiprocessors hetrd keeps whole squares on chip. In complex double they fit only after some panels.
set(square_tests *OrdersOfSeveralPanels/cuda_device_float32 *OrdersOfSeveralPanels/cuda_device_complex128
  *.APenalty*/cuda_device_complex64 *.HugePadding*/cuda_device_float64)
list(JOIN square_tests : filter)
add_test(NAME emulated_conformance.resident_squares COMMAND emulated_conformance_test --gtest_filter=${filter})
set_tests_properties(emulated_conformance.resident_squares PROPERTIES ENVIRONMENT
  "BATCHEIG_EMULATION_MULTIPROCESSORS=8;BATCHEIG_EMULATION_SHARED_BYTES=101376;BATCHEIG_EMULATION_ORDER=reverse")
