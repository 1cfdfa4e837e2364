add_library(batcheig_dispatch STATIC
  balancing.cpp scheduler.cpp coalescing.cpp dispatcher.cpp device_set.cpp distributor.cpp process.cpp
  recovery.cpp sorter.cpp trace.cpp)
target_link_libraries(batcheig_dispatch PUBLIC batcheig_core Threads::Threads)
