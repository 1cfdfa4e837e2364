# A build that lacks something stops, and says what to install.

# Stops unless `variable` is true. APT and CONDA name the packages that bring `what`.
function(batcheig_require variable what)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "APT;CONDA" "")
  if(${variable})
    return()
  endif()
  # A check that failed is in the cache, and would not be repeated once the package is there.
  unset(${variable} CACHE)
  set(text "batcheig needs ${what}.")
  if(arg_APT)
    string(APPEND text "\n  Debian, Ubuntu: apt install ${arg_APT}")
  endif()
  if(arg_CONDA)
    string(APPEND text "\n  conda:          conda install -c conda-forge ${arg_CONDA}")
  endif()
  message(FATAL_ERROR "${text}")
endfunction()

# The same for the compiler of `language`, before enable_language would fail with CMake's own words.
function(batcheig_require_compiler language what)
  set(compiler CMAKE_${language}_COMPILER)
  if(${compiler})
    return()
  endif()
  unset(${compiler} CACHE) # An earlier run may have left NOTFOUND there.
  check_language(${language})
  batcheig_require(${compiler} "${what}" ${ARGN})
  # check_language keeps only the first word of a setting such as CXX="ccache g++", so enable_language looks again.
  unset(${compiler} CACHE)
endfunction()
