add_library(batcheig_dispatch STATIC
  balancing.cpp board.cpp coalescing.cpp dispatcher.cpp fleet.cpp planner.cpp process.cpp sorter.cpp trace.cpp)
target_link_libraries(batcheig_dispatch PUBLIC batcheig_core Threads::Threads)
