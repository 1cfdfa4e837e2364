# batcheig_fortran has the module batcheig, and batcheig_fortran_gpu the module batcheig_gpu, which alone needs cuBLAS.
if(NOT BATCHEIG_FORTRAN)
  return()
endif()

set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)

# The C++ sources are a target of their own, so that only they are in compile_commands.json, which is for C++ tools.
function(add_fortran_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FORTRAN;CXX;CUDA;CUDA_LIBRARIES")
  add_library(${name}_device OBJECT ${arg_CXX})
  target_compile_definitions(${name}_device PRIVATE FORTRAN_WITH_CUDA=$<IF:$<BOOL:${BATCHEIG_CUDA}>,true,false>)
  target_link_libraries(${name}_device PRIVATE batcheig_internal)
  if(BATCHEIG_CUDA)
    target_sources(${name}_device PRIVATE ${arg_CUDA})
    target_link_libraries(${name}_device PRIVATE CUDA::cudart_static ${arg_CUDA_LIBRARIES})
  endif()

  add_library(${name} SHARED ${arg_FORTRAN})
  target_link_libraries(${name} PRIVATE ${name}_device)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>)
  # The library loads its neighbour libbatcheig_mpi by name.
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_RPATH}" EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_fortran_library(batcheig_fortran
  FORTRAN batcheig.f90 batches.f90 c_interface.f90 codes.f90 device.f90 enqueue.f90 factors.f90 failures.f90 jobs.f90
          library.f90 outcomes.f90 problems.f90 ranks.f90 reports.f90 scalars.F90 solvers.f90 solves.f90 views.f90
  CXX device/runtime.cpp mpi_library.cpp
  CUDA device/cuda_runtime.cpp)
target_compile_definitions(batcheig_fortran_device PRIVATE MPI_FRONT_END="libbatcheig_mpi.so.${PROJECT_VERSION_MAJOR}")
target_link_libraries(batcheig_fortran PUBLIC batcheig PRIVATE ${CMAKE_DL_LIBS})
if(TARGET batcheig_mpi)
  add_dependencies(batcheig_fortran batcheig_mpi)
endif()
add_library(batcheig::fortran ALIAS batcheig_fortran)

add_fortran_library(batcheig_fortran_gpu
  FORTRAN gpu/algebra.f90 gpu/batcheig_gpu.f90 gpu/resources.f90 gpu/scalars.F90
  CXX device/blas.cpp
  CUDA device/cublas.cpp
  CUDA_LIBRARIES CUDA::cublas)
target_link_libraries(batcheig_fortran_gpu PUBLIC batcheig_fortran)
add_library(batcheig::fortran_gpu ALIAS batcheig_fortran_gpu)
