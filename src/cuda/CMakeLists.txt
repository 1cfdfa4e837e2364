# All but runtime.cpp needs no CUDA toolkit, and the tests link these same objects to an emulated GPU.
add_library(batcheig_cuda_portable OBJECT EXCLUDE_FROM_ALL
  arena_pool.cpp cost_model.cpp devices.cpp factor_store.cpp fence.cpp grouping.cpp kept_factor.cpp
  locate.cpp stage_clock.cpp staging.cpp worker.cpp)
target_link_libraries(batcheig_cuda_portable PUBLIC batcheig_cpu Threads::Threads)

if(BATCHEIG_CUDA)
  add_library(batcheig_cuda STATIC runtime.cpp)
  target_link_libraries(batcheig_cuda
    PRIVATE batcheig_cuda_portable batcheig_kernels CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
