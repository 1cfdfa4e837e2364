find_package(GTest REQUIRED)

# Their time goes to the library and to LAPACK, and -O3 takes twice as long over GoogleTest's macros.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_subdirectory(support)
add_subdirectory(api)
add_subdirectory(c)
add_subdirectory(conformance)
add_subdirectory(cpu)
add_subdirectory(dispatch)
add_subdirectory(emulation)
add_subdirectory(fortran)
add_subdirectory(lapack)
add_subdirectory(mpi)
if(BATCHEIG_BUILD_PROGRAMS)
  add_subdirectory(programs)
endif()
