# Each named code of the file FORTRAN must have the same number in the file HEADER.

set(code "BATCHEIG_[A-Z0-9_]+ = [0-9]+")
file(READ ${FORTRAN} fortran)
file(READ ${HEADER} header)
string(REGEX MATCHALL "${code}" fortran_codes "${fortran}")
string(REGEX MATCHALL "${code}" header_codes "${header}")
set(strays ${fortran_codes})
list(REMOVE_ITEM strays ${header_codes})

# Any of these may reach a Fortran caller.
list(FILTER header_codes INCLUDE REGEX "_(ERROR|STATUS)_")
list(REMOVE_ITEM header_codes ${fortran_codes})
if(strays OR header_codes)
  message(FATAL_ERROR "Only in Fortran: ${strays}\nOnly in C: ${header_codes}")
endif()
