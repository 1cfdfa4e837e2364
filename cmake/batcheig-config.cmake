# find_package(batcheig [COMPONENTS mpi fortran fortran_gpu lapack]) gives batcheig::batcheig, and batcheig::NAME for
# each component that was built. Only mpi must be asked for, since it has to find MPI.

include(${CMAKE_CURRENT_LIST_DIR}/batcheig-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/fortran-targets.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/fortran_gpu-targets.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/lapack-targets.cmake OPTIONAL)

if(mpi IN_LIST batcheig_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/mpi-targets.cmake)
  find_package(MPI QUIET)
  if(MPI_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/mpi-targets.cmake)
  endif()
endif()

foreach(batcheig_component IN LISTS batcheig_FIND_COMPONENTS)
  if(TARGET batcheig::${batcheig_component})
    set(batcheig_${batcheig_component}_FOUND TRUE)
  elseif(batcheig_FIND_REQUIRED_${batcheig_component})
    set(batcheig_FOUND FALSE)
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${batcheig_component}-targets.cmake)
      set(batcheig_NOT_FOUND_MESSAGE "The component ${batcheig_component} needs MPI, which was not found.")
    else()
      set(batcheig_NOT_FOUND_MESSAGE "This batcheig was built without a component named ${batcheig_component}.")
    endif()
  endif()
endforeach()
