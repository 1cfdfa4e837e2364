# Enables CUDA C++20 with a static runtime, for the GPUs of this machine, or else for every GPU from sm_80 on.

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE query_failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  string(REPLACE "." "" architectures "${architectures}")
  list(REMOVE_DUPLICATES architectures)
  list(FILTER architectures EXCLUDE REGEX "^[1-7][0-9]$")
  if(query_failed OR NOT architectures)
    # The PTX of sm_90 serves later GPUs. Tests without a GPU run none of this code, so one architecture will do.
    set(architectures 90)
    if(NOT BATCHEIG_BUILD_TESTS)
      list(PREPEND architectures 80-real)
    endif()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPU architectures to compile for")
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
# 12.5 brought cudaGetDriverEntryPointByVersion.
set(toolkit "NVIDIA's CUDA toolkit, 12.5 or later, with nvcc on the PATH or in CUDACXX, or else -DBATCHEIG_CUDA=OFF")
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  unset(CMAKE_CUDA_COMPILER CACHE) # An earlier run may have left NOTFOUND there.
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin)
  batcheig_require(CMAKE_CUDA_COMPILER "${toolkit}" CONDA cuda-toolkit)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.5)
batcheig_require(CUDAToolkit_FOUND "${toolkit}" CONDA cuda-toolkit)

# CMake learned nvcc's flag for C++20 only in 3.25.2.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
