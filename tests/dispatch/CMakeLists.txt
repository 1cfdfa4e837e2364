add_executable(dispatch_test dispatcher_test.cpp schedule_test.cpp)
target_link_libraries(dispatch_test PRIVATE batcheig_dispatch GTest::gtest_main)
add_test(NAME dispatch COMMAND dispatch_test)
set_tests_properties(dispatch PROPERTIES TIMEOUT 120)
