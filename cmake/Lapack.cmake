# batcheig_host_lapack: LAPACKE and CBLAS, over OpenBLAS unless BLA_VENDOR names another library.

if(NOT DEFINED BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  set(BLA_VENDOR OpenBLAS)
  find_package(LAPACK QUIET)
  unset(BLA_VENDOR)
endif()
if(NOT LAPACK_FOUND)
  find_package(LAPACK REQUIRED)
endif()
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)

add_library(batcheig_host_lapack INTERFACE)
target_include_directories(batcheig_host_lapack SYSTEM INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(batcheig_host_lapack INTERFACE ${LAPACKE_LIBRARY} LAPACK::LAPACK)
