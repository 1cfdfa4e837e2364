add_library(batcheig_cpu STATIC
  arena.cpp device.cpp hetrd.cpp pipeline.cpp reachable.cpp stedc.cpp
  linalg/sheaf.cpp
  threading/cores.cpp threading/strands.cpp
  tridiagonal/solver.cpp)
target_link_libraries(batcheig_cpu PUBLIC batcheig_core PRIVATE batcheig_host_lapack OpenMP::OpenMP_CXX Threads::Threads)
