# batcheig::mpi. NCCL is needed only for its header: the library loads it when it has a use for it.
if(NOT DEFINED BATCHEIG_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
option(BATCHEIG_MPI "Build the MPI front end" ${MPI_C_FOUND})
if(NOT BATCHEIG_MPI)
  return()
endif()
find_package(MPI COMPONENTS C)
batcheig_require(MPI_C_FOUND "MPI for BATCHEIG_MPI=ON" APT libopenmpi-dev CONDA openmpi)
set(without_mpi_cxx OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

add_library(batcheig_mpi_plan STATIC balance/assignment.cpp balance/plan.cpp)
target_link_libraries(batcheig_mpi_plan PUBLIC batcheig_internal)

add_library(batcheig_mpi_messages STATIC transfer/communicator.cpp)
target_compile_definitions(batcheig_mpi_messages PUBLIC ${without_mpi_cxx})
target_link_libraries(batcheig_mpi_messages PUBLIC batcheig_internal MPI::MPI_C)

# The tests link these same objects to an emulated GPU.
add_library(batcheig_mpi_portable OBJECT
  api/c_interface.cpp api/context.cpp api/cpp_interface.cpp api/solve.cpp api/values.cpp
  transfer/batch.cpp transfer/exchange.cpp)
target_link_libraries(batcheig_mpi_portable PUBLIC batcheig_mpi_messages batcheig_mpi_plan batcheig_cpu)
add_library(batcheig_mpi_gpu OBJECT EXCLUDE_FROM_ALL transfer/cuda/gpu.cpp)
target_link_libraries(batcheig_mpi_gpu PRIVATE batcheig_internal)

add_library(batcheig_mpi SHARED)
add_library(batcheig::mpi ALIAS batcheig_mpi)
target_compile_definitions(batcheig_mpi INTERFACE ${without_mpi_cxx})
# A project that uses the installed package has MPI's targets only for the languages that it enables.
target_link_libraries(batcheig_mpi PRIVATE batcheig_mpi_portable PUBLIC batcheig $<BUILD_INTERFACE:MPI::MPI_C>
  $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:MPI::MPI_C>> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>>)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
# nodelete: MPI calls back into the library when it frees a communicator.
target_link_options(batcheig_mpi PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(batcheig_mpi PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

if(NOT BATCHEIG_CUDA)
  target_sources(batcheig_mpi PRIVATE transfer/without_cuda.cpp transfer/without_nccl.cpp)
  target_link_libraries(batcheig_mpi PRIVATE batcheig_without_cuda)
  return()
endif()

target_sources(batcheig_mpi PRIVATE transfer/cuda/copy_arrays.cu transfer/cuda/identity.cpp)
target_link_libraries(batcheig_mpi PRIVATE batcheig_mpi_gpu batcheig_cuda CUDA::cudart_static ${CMAKE_DL_LIBS})
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_HOME PATH_SUFFIXES include)
if(NCCL_INCLUDE_DIR)
  target_sources(batcheig_mpi PRIVATE transfer/cuda/nccl.cpp)
  target_include_directories(batcheig_mpi SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
else()
  message(STATUS "nccl.h was not found: batcheig::mpi will send device arrays through host memory")
  target_sources(batcheig_mpi PRIVATE transfer/without_nccl.cpp)
endif()
