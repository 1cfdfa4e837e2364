# The Fortran modules must have the codes of the C headers, with the same numbers.

function(read_codes result folder)
  foreach(name ${ARGN})
    file(READ ${ROOT}/${folder}/${name} text)
    string(REGEX MATCHALL "BATCHEIG_[A-Z0-9_]+ = [0-9]+" codes "${text}")
    list(APPEND all ${codes})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

read_codes(fortran_codes bindings/fortran codes.f90 c_interface.f90)
read_codes(header_codes include/batcheig batcheig.h mpi.h)
set(strays ${fortran_codes})
list(REMOVE_ITEM strays ${header_codes})

# Fortran has one layout, and takes LAPACK's numbers for itype.
list(FILTER header_codes EXCLUDE REGEX "_(ROW_MAJOR|AX_BX|ABX_X|BAX_X) ")
list(REMOVE_ITEM header_codes ${fortran_codes})
if(strays OR header_codes)
  message(FATAL_ERROR "Only in Fortran: ${strays}\nOnly in C: ${header_codes}")
endif()
