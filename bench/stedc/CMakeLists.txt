add_executable(batcheig-bench-stedc main.cpp)
target_link_libraries(batcheig-bench-stedc PRIVATE batcheig_bench_parts batcheig_cpu batcheig_host_lapack)
