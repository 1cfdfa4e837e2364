set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(batcheig_lapack SHARED drivers.cpp solve.cpp)
add_library(batcheig::lapack ALIAS batcheig_lapack)
target_link_libraries(batcheig_lapack PRIVATE batcheig::batcheig Threads::Threads)
target_link_options(batcheig_lapack PRIVATE LINKER:--version-script=${exports})
set_target_properties(batcheig_lapack PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

# SciPy's wheels call LAPACK by names of their own.
foreach(family ssygv dsygv chegv zhegv)
  foreach(driver ${family}_ ${family}d_ ${family}x_)
    target_link_options(batcheig_lapack PRIVATE LINKER:--defsym=scipy_${driver}=${driver})
  endforeach()
endforeach()
