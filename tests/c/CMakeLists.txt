add_executable(c_test batch_test.cpp solver_test.cpp stack_test.cpp strided_test.cpp)
target_link_libraries(c_test PRIVATE batcheig::batcheig GTest::gtest_main)
add_test(NAME c COMMAND c_test)

add_executable(c99_caller c99_caller.c)
set_target_properties(c99_caller PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_link_libraries(c99_caller PRIVATE batcheig::batcheig m)
add_test(NAME c.c99_caller COMMAND c99_caller)
