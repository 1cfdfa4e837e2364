# Objects, so that a shared library gets all of them. It must add an implementation of cuda/devices.hpp.
add_library(batcheig_api OBJECT
  backends.cpp enqueue.cpp factor.cpp job.cpp report.cpp solver.cpp solver_implementation.cpp
  c/batch.cpp c/guard.cpp c/library.cpp c/options.cpp c/report.cpp c/solver.cpp c/stack.cpp c/strided.cpp
  lapack/solve.cpp)
target_link_libraries(batcheig_api PUBLIC batcheig_cpu batcheig_dispatch)
set_property(SOURCE solver.cpp PROPERTY COMPILE_DEFINITIONS BATCHEIG_VERSION_STRING="${PROJECT_VERSION}")

add_library(batcheig_without_cuda STATIC without_cuda.cpp)
target_link_libraries(batcheig_without_cuda PRIVATE batcheig_core)
