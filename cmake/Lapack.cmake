# batcheig_host_lapack: the system's shared LAPACKE and CBLAS, over OpenBLAS unless BLA_VENDOR names another library.
# The tests, benchmarks and examples use it. By default the library does not: it links the two static ones below.

if(DEFINED BLA_VENDOR OR DEFINED ENV{BLA_VENDOR})
  set(vendor_is_named ON)
else()
  set(BLA_VENDOR OpenBLAS)
  find_package(LAPACK QUIET)
  unset(BLA_VENDOR)
endif()
if(NOT LAPACK_FOUND)
  find_package(LAPACK)
endif()
if(vendor_is_named)
  batcheig_require(LAPACK_FOUND "the LAPACK that BLA_VENDOR names: put its folder into CMAKE_PREFIX_PATH")
endif()
set(packages APT "libopenblas-dev liblapacke-dev" CONDA "cxx-compiler openblas")
batcheig_require(LAPACK_FOUND "LAPACK" ${packages})
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
batcheig_require(LAPACKE_INCLUDE_DIR "LAPACK's C header, lapacke.h" ${packages})

# MKL holds LAPACKE itself. The system's would load the system's LAPACK beside it.
include(CheckLibraryExists)
check_library_exists(LAPACK::LAPACK LAPACKE_zheevd_work "" LAPACK_HOLDS_LAPACKE)
if(NOT LAPACK_HOLDS_LAPACKE)
  find_library(LAPACKE_LIBRARY NAMES lapacke openblas NAMES_PER_DIR)
  batcheig_require(LAPACKE_LIBRARY "LAPACK's C library, LAPACKE" ${packages})
endif()

add_library(batcheig_lapack_headers INTERFACE)
target_include_directories(batcheig_lapack_headers SYSTEM INTERFACE ${LAPACKE_INCLUDE_DIR})

add_library(batcheig_host_lapack INTERFACE)
target_link_libraries(batcheig_host_lapack INTERFACE batcheig_lapack_headers ${LAPACKE_LIBRARY} LAPACK::LAPACK)

find_library(OPENBLAS_STATIC_LIBRARY libopenblas.a)
if(OPENBLAS_STATIC_LIBRARY AND NOT vendor_is_named)
  set(private_by_default ON)
endif()
option(BATCHEIG_PRIVATE_OPENBLAS "Link a private, static OpenBLAS instead of the shared LAPACK" ${private_by_default})
if(NOT BATCHEIG_PRIVATE_OPENBLAS)
  message(STATUS "batcheig will share its LAPACK with the program: see docs/install.md")
  return()
endif()

batcheig_require(OPENBLAS_STATIC_LIBRARY "libopenblas.a, or -DBATCHEIG_PRIVATE_OPENBLAS=OFF"
  APT libopenblas-dev CONDA "cxx-compiler openblas")
find_library(LAPACKE_STATIC_LIBRARY NAMES liblapacke.a libopenblas.a NAMES_PER_DIR REQUIRED)
