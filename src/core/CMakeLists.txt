add_library(batcheig_core STATIC check.cpp names.cpp nan_fill.cpp outcomes.cpp overlap.cpp)
target_link_libraries(batcheig_core PUBLIC batcheig_internal)
