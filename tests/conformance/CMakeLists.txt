# The emulated suite links these too.
add_library(conformance_cases OBJECT fixture.cpp
  band_test.cpp enqueue_test.cpp factors_test.cpp failures_test.cpp properties_test.cpp requests_test.cpp
  scale_test.cpp shapes_test.cpp solver_test.cpp spectra_test.cpp stacks_test.cpp)
target_link_libraries(conformance_cases PUBLIC batcheig_test_support)

add_executable(conformance_test)
target_link_libraries(conformance_test PRIVATE conformance_cases batcheig::batcheig GTest::gtest_main)
if(BATCHEIG_CUDA)
  target_sources(conformance_test PRIVATE ../support/device_copy.cpp)
  target_link_libraries(conformance_test PRIVATE batcheig_cuda_runtime)
else()
  target_sources(conformance_test PRIVATE ../support/device_copy_without_cuda.cpp)
endif()

foreach(backend cpu cuda_device cuda_host)
  add_test(NAME conformance.${backend} COMMAND conformance_test --gtest_filter=*/${backend}_*)
endforeach()
add_test(NAME conformance.two_stage COMMAND conformance_test --gtest_filter=*/cuda_device_*)
set_tests_properties(conformance.two_stage PROPERTIES ENVIRONMENT BATCHEIG_TWO_STAGE=1)
set_tests_properties(conformance.cuda_device conformance.cuda_host conformance.two_stage
  PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped.no GPU")
