# These need no CUDA toolkit, and the tests link the same objects to an emulated GPU.
add_library(batcheig_cuda_portable OBJECT EXCLUDE_FROM_ALL
  devices.cpp
  memory/arena_pool.cpp memory/factor_store.cpp memory/kept_factor.cpp memory/locate.cpp memory/locate_resident.cpp
  memory/staging.cpp
  runtime/fence.cpp runtime/stage_clock.cpp
  solver/cost_model.cpp solver/grouping.cpp solver/plan.cpp solver/stream_solver.cpp solver/worker.cpp)
target_link_libraries(batcheig_cuda_portable PUBLIC batcheig_cpu Threads::Threads)

if(BATCHEIG_CUDA)
  add_library(batcheig_cuda_runtime STATIC runtime/gpus.cpp runtime/runtime.cpp runtime/stream_order.cpp)
  target_link_libraries(batcheig_cuda_runtime PRIVATE batcheig_kernels CUDA::cudart_static ${CMAKE_DL_LIBS})

  add_library(batcheig_cuda STATIC)
  target_link_libraries(batcheig_cuda PRIVATE batcheig_cuda_portable batcheig_cuda_runtime batcheig_kernels)
endif()
