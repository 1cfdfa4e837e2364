# The GPU, emulated on the host, so that the kernels' own source runs where there is none.

find_package(Boost REQUIRED COMPONENTS context)

# Whoever links this finds its hardware.cuh before the real one.
add_library(batcheig_emulator STATIC configuration.cpp grid.cpp guarded_memory.cpp)
target_include_directories(batcheig_emulator BEFORE PUBLIC include)
target_link_libraries(batcheig_emulator PUBLIC batcheig_internal PRIVATE Boost::context)

add_executable(emulator_test emulator_test.cpp)
target_link_libraries(emulator_test PRIVATE batcheig_emulator GTest::gtest_main Threads::Threads)
foreach(order forward reverse)
  add_test(NAME emulator.${order} COMMAND emulator_test)
  set_tests_properties(emulator.${order} PROPERTIES ENVIRONMENT BATCHEIG_EMULATION_ORDER=${order})
endforeach()
