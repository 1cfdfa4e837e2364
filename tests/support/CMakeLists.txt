# Whoever links this adds a library with the public interface, and one of the two device_copy sources.
add_library(batcheig_test_support STATIC batch.cpp gates.cpp generator.cpp matrix.cpp stored_matrix.cpp)
target_link_libraries(batcheig_test_support PUBLIC batcheig_internal GTest::gtest PRIVATE batcheig_lapack)
