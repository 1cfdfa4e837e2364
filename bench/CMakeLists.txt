find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "The benchmarks are left out, since they need CLI11: libcli11-dev on Debian, cli11 on conda-forge")
  return()
endif()

# Everything but main, so that the tests can reach the checks.
add_library(batcheig_bench_parts STATIC
  accuracy.cpp batch.cpp command_line.cpp floor.cpp lapack_peer.cpp options.cpp process.cpp row.cpp shape.cpp table.cpp
  threads.cpp trace.cpp)
target_include_directories(batcheig_bench_parts PUBLIC .)
target_compile_definitions(batcheig_bench_parts PUBLIC BENCH_WITH_CUDA=$<IF:$<BOOL:${BATCHEIG_CUDA}>,true,false>)
target_link_libraries(batcheig_bench_parts
  PUBLIC batcheig::batcheig PRIVATE batcheig_host_lapack CLI11::CLI11 OpenMP::OpenMP_CXX)
# Nothing in it is timed, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(BATCHEIG_CUDA)
  target_sources(batcheig_bench_parts PRIVATE
    cuda/cusolver_peer.cpp cuda/foreign_blocks.cu cuda/products.cpp cuda/runtime.cpp cuda/stream_tables.cpp)
  target_link_libraries(batcheig_bench_parts PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()

add_executable(batcheig-bench main.cpp)
target_link_libraries(batcheig-bench PRIVATE batcheig_bench_parts)
