add_executable(api_test enqueue_test.cpp misuse_test.cpp overlap_test.cpp solver_test.cpp stack_test.cpp)
target_link_libraries(api_test PRIVATE batcheig::batcheig batcheig_internal GTest::gtest_main)
add_test(NAME api COMMAND api_test)

add_executable(cxx17_caller cxx17_caller.cpp)
set_target_properties(cxx17_caller PROPERTIES CXX_STANDARD 17)
target_link_libraries(cxx17_caller PRIVATE batcheig::batcheig)
add_test(NAME api.cxx17_caller COMMAND cxx17_caller)
