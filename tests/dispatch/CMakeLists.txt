# The dispatcher and the solver above it, on fake devices and under sanitizers. libgomp would give ThreadSanitizer false
# races, and nothing here has OpenMP.
file(GLOB service_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/core/*.cpp ${PROJECT_SOURCE_DIR}/src/dispatch/*.cpp)
foreach(name job report solver solver_implementation)
  list(APPEND service_sources ${PROJECT_SOURCE_DIR}/src/api/${name}.cpp)
endforeach()

function(add_sanitized_test name sanitizers)
  add_library(${name}_service STATIC ${service_sources})
  set_target_properties(${name}_service PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(${name}_service PRIVATE BATCHEIG_VERSION_STRING="${PROJECT_VERSION}")
  target_compile_options(${name}_service PUBLIC -fsanitize=${sanitizers} -fno-sanitize-recover=all -O0 -g1)
  target_link_options(${name}_service PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(${name}_service PUBLIC batcheig_internal Threads::Threads)

  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE ${name}_service GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT TSAN_OPTIONS=halt_on_error=1:die_after_fork=0)
endfunction()

add_sanitized_test(dispatch_asan address,undefined distributor_test.cpp scheduler_test.cpp service_test.cpp stacks_test.cpp)
add_sanitized_test(dispatch_tsan thread service_test.cpp)

add_executable(simulation_test simulation_test.cpp)
target_link_libraries(simulation_test PRIVATE batcheig_dispatch GTest::gtest_main)
add_test(NAME dispatch_simulation COMMAND simulation_test)
