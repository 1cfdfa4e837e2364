# All but runtime/runtime.cpp needs no CUDA toolkit, and the tests link these same objects to an emulated GPU.
add_library(batcheig_cuda_portable OBJECT EXCLUDE_FROM_ALL
  devices.cpp
  memory/arena_pool.cpp memory/factor_store.cpp memory/kept_factor.cpp memory/staging.cpp
  runtime/fence.cpp runtime/locate.cpp runtime/stage_clock.cpp
  solver/cost_model.cpp solver/grouping.cpp solver/worker.cpp)
target_link_libraries(batcheig_cuda_portable PUBLIC batcheig_cpu Threads::Threads)

if(BATCHEIG_CUDA)
  add_library(batcheig_cuda STATIC runtime/runtime.cpp)
  target_link_libraries(batcheig_cuda
    PRIVATE batcheig_cuda_portable batcheig_kernels CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
