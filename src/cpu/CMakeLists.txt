add_library(batcheig_cpu STATIC
  arena.cpp chunks.cpp device.cpp hetrd.cpp hetrd_2stage.cpp pipeline.cpp reachable.cpp reduce_to_standard.cpp
  stedc.cpp host_memory.cpp tiny_pipeline.cpp trsm.cpp unmtr.cpp
  threading/cores.cpp
  threading/affinity.cpp threading/lease.cpp threading/pool_thread.cpp threading/stack.cpp threading/team_limit.cpp
  tiny/avx2.cpp tiny/avx512.cpp tiny/portable.cpp tiny/tiny.cpp
  tridiagonal/solver.cpp)
target_link_libraries(batcheig_cpu PUBLIC batcheig_core PRIVATE batcheig_lapack_headers OpenMP::OpenMP_CXX Threads::Threads)

# An object, since nothing in the library refers to it.
add_library(batcheig_host_gemm OBJECT host_gemm.cpp)
target_link_libraries(batcheig_host_gemm PRIVATE batcheig_cpu batcheig_lapack_headers)

# The two implementations of threading/blas_runtime.hpp, each with its LAPACK.
add_library(batcheig_shared_lapack STATIC EXCLUDE_FROM_ALL linalg/shared_lapack.cpp)
target_link_libraries(batcheig_shared_lapack PRIVATE batcheig_internal batcheig_host_lapack Threads::Threads)
if(NOT BATCHEIG_PRIVATE_OPENBLAS)
  target_link_libraries(batcheig_cpu PRIVATE batcheig_shared_lapack)
  return()
endif()

add_library(batcheig_openblas_runtime STATIC linalg/openblas_kernels.cpp linalg/private_openblas.cpp)
target_link_libraries(batcheig_openblas_runtime PRIVATE batcheig_internal Threads::Threads)
add_library(batcheig_private_openblas INTERFACE)
target_link_libraries(batcheig_private_openblas INTERFACE
  ${LAPACKE_STATIC_LIBRARY} ${OPENBLAS_STATIC_LIBRARY} batcheig_openblas_runtime)
foreach(function blas_memory_alloc blas_memory_free blas_thread_init gotoblas_dynamic_quit openblas_num_threads_env
                 sgemv_thread_n dgemv_thread_n cgemv_thread_n cgemv_thread_o cgemv_thread_r cgemv_thread_s
                 zgemv_thread_n zgemv_thread_o zgemv_thread_r zgemv_thread_s)
  target_link_libraries(batcheig_private_openblas INTERFACE -Wl,--wrap=${function})
endforeach()
# --undefined, since an archive that is linked later may be the first to call getenv.
target_link_libraries(batcheig_private_openblas INTERFACE -Wl,--wrap=getenv,--undefined=__wrap_getenv)

# One program cannot hold both. One that needs the system's LAPACK beside these objects sets the property SHARES_LAPACK.
target_link_libraries(batcheig_cpu PRIVATE
  $<IF:$<BOOL:$<TARGET_PROPERTY:SHARES_LAPACK>>,batcheig_shared_lapack,batcheig_private_openblas>)
