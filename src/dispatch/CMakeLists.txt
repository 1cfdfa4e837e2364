add_library(batcheig_dispatch STATIC dispatcher.cpp schedule.cpp worker_pool.cpp)
target_link_libraries(batcheig_dispatch PUBLIC batcheig_core Threads::Threads)
