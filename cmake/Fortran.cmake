# Enables Fortran if there is a compiler for it. This must happen above every folder that uses the language.

if(NOT DEFINED BATCHEIG_FORTRAN AND NOT SKBUILD)
  check_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER)
  set(fortran_found ON)
endif()
option(BATCHEIG_FORTRAN "Build the Fortran modules" ${fortran_found})

if(BATCHEIG_FORTRAN)
  batcheig_require_compiler(Fortran "a Fortran compiler for BATCHEIG_FORTRAN=ON" APT gfortran CONDA fortran-compiler)
  enable_language(Fortran)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra>")
  if(BATCHEIG_WARNINGS_AS_ERRORS)
    add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>")
  endif()
endif()
