add_library(batcheig_core STATIC check.cpp failure.cpp names.cpp)
target_link_libraries(batcheig_core PUBLIC batcheig_internal)
