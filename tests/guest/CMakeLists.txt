# The library inside programs that it must not harm, and on machines that give it little.
add_executable(guest_test blas_test.cpp floating_point_test.cpp fork_test.cpp memory_test.cpp threads_test.cpp
  host.cpp mocks.cpp)
target_link_libraries(guest_test
  PRIVATE batcheig::batcheig batcheig::lapack OpenMP::OpenMP_CXX GTest::gtest_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(guest_test PRIVATE
  SERIAL_OPENBLAS_FOLDER="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial")
set_target_properties(guest_test PROPERTIES ENABLE_EXPORTS ON)

if(BATCHEIG_PRIVATE_OPENBLAS)
  add_test(NAME guest COMMAND guest_test)
endif()

# The same program, on the library as BATCHEIG_PRIVATE_OPENBLAS=OFF links it.
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/shared-lapack)
batcheig_add_shared_library(batcheig_on_shared_lapack CUDA_BACKEND batcheig_without_cuda)
set_target_properties(batcheig_on_shared_lapack PROPERTIES
  SHARES_LAPACK ON OUTPUT_NAME batcheig LIBRARY_OUTPUT_DIRECTORY ${folder})
add_test(NAME guest.shared_lapack COMMAND guest_test --gtest_filter=-PrivateBlas.*)
set_tests_properties(guest.shared_lapack PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${folder})
