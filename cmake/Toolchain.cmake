# The language standard, and the choices that are ours to make only when batcheig is the top-level project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #include <version>
  static_assert(__cpp_lib_ranges && __cpp_lib_span && __cpp_lib_bit_cast);
  int main() {}" BATCHEIG_HAS_CXX20)
batcheig_require(BATCHEIG_HAS_CXX20 "a C++20 compiler and library, such as GCC 12: name it in CXX" CONDA cxx-compiler)

# The bindings look for libbatcheig_mpi beside libbatcheig.
if(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

  # bin/ and lib/ keep working when they are copied together to another machine.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

  # conda's compiler needs conda's libraries, but CMake would look among the system's.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
  if(DEFINED ENV{CONDA_PREFIX} AND compiler_folder STREQUAL "$ENV{CONDA_PREFIX}/bin")
    list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
  endif()

  find_program(BATCHEIG_CCACHE ccache)
  if(BATCHEIG_CCACHE)
    foreach(language C CXX CUDA)
      if(NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
        set(CMAKE_${language}_COMPILER_LAUNCHER ${BATCHEIG_CCACHE})
      endif()
    endforeach()
  endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
if(BATCHEIG_WARNINGS_AS_ERRORS)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
