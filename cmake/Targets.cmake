# What the parts of the library share, and how they are linked into one.

# The include paths of the project's own code: "batcheig/...", "core/..." and "kernels/...".
add_library(batcheig_internal INTERFACE)
target_include_directories(batcheig_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})

# A shared library with the public interface, in which the target after CUDA_BACKEND implements cuda/devices.hpp.
function(batcheig_add_shared_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CUDA_BACKEND "")
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE batcheig_api batcheig_host_gemm ${arg_CUDA_BACKEND})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # A parent project in C or Fortran alone would fail on a feature of a compiler that it does not have.
  target_compile_features(${name} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
  # nodelete: the default solver's threads outlive a dlclose.
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
endfunction()

# An installed library finds its neighbours wherever they are moved together, and the LAPACK, MPI and CUDA libraries
# where it was linked to them.
function(batcheig_find_dependencies_when_installed name)
  if(name STREQUAL batcheig_lapack)
    return() # It needs none, and a run path would change what the program loads.
  endif()
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_RPATH}" INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()
