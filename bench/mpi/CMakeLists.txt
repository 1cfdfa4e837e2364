if(NOT TARGET batcheig_mpi)
  return()
endif()

# It takes the H100's speed from the CUDA backend's cost model, which needs no CUDA.
add_library(batcheig_mpi_simulation STATIC simulation.cpp ${PROJECT_SOURCE_DIR}/src/cuda/solver/cost_model.cpp)
target_include_directories(batcheig_mpi_simulation INTERFACE .)
target_link_libraries(batcheig_mpi_simulation PRIVATE batcheig_mpi_plan batcheig_cpu)

if(TARGET batcheig_bench_parts)
  add_executable(batcheig-bench-mpi main.cpp)
  target_link_libraries(batcheig-bench-mpi PRIVATE batcheig::mpi batcheig_bench_parts batcheig_mpi_simulation)
endif()
