find_package(GTest REQUIRED)

# Their time goes to the library and to LAPACK, and -O3 takes twice as long over GoogleTest's macros.
add_compile_options($<$<AND:$<CONFIG:Release>,$<NOT:$<COMPILE_LANGUAGE:CUDA>>>:-O1>)
# Likewise each program parses those headers once, for the compiler and for clang-tidy.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(support)
add_subdirectory(api)
add_subdirectory(c)
add_subdirectory(conformance)
add_subdirectory(cpu)
add_subdirectory(dispatch)
add_subdirectory(emulation)
add_subdirectory(fortran)
add_subdirectory(gpu)
add_subdirectory(guest)
add_subdirectory(lapack)
add_subdirectory(mpi)
if(BATCHEIG_BUILD_PROGRAMS)
  add_subdirectory(programs)
endif()
