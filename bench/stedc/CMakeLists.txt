if(NOT TARGET batcheig_bench_parts)
  return()
endif()

add_executable(batcheig-bench-stedc main.cpp)
target_link_libraries(batcheig-bench-stedc PRIVATE batcheig_bench_parts batcheig_cpu batcheig_host_lapack)
set_target_properties(batcheig-bench-stedc PROPERTIES SHARES_LAPACK ON)
