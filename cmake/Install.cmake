# What `cmake --install` puts in place. The installed tree may be moved as a whole.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/batcheig)
set(module_destination ${CMAKE_INSTALL_INCLUDEDIR}/batcheig/fortran)

# Installs a library, its part of the CMake package and its pkg-config file, whose name has hyphens for underscores.
function(batcheig_install_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADERS;DESCRIPTION;REQUIRES" "")
  if(NOT TARGET ${target})
    return()
  endif()
  string(REGEX REPLACE "^batcheig_" "" component ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${component})
  batcheig_find_dependencies_when_installed(${target})
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${arg_HEADERS})
  install(EXPORT ${target} NAMESPACE batcheig:: FILE ${component}-targets.cmake DESTINATION ${package_destination})

  set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  if(arg_HEADERS)
    cmake_path(ABSOLUTE_PATH arg_HEADERS BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH arg_HEADERS BASE_DIRECTORY ${pkgconfig_folder})
    set(cflags "-I\${pcfiledir}/${arg_HEADERS}")
  endif()
  string(REPLACE "_" "-" name ${target})
  configure_file(cmake/library.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

batcheig_install_library(batcheig HEADERS ${CMAKE_INSTALL_INCLUDEDIR} DESCRIPTION ${PROJECT_DESCRIPTION})
batcheig_install_library(batcheig_mpi REQUIRES batcheig DESCRIPTION "batcheig across MPI ranks; compile with mpicc")
batcheig_install_library(batcheig_fortran HEADERS ${module_destination} REQUIRES batcheig
  DESCRIPTION "The Fortran module batcheig")
batcheig_install_library(batcheig_fortran_gpu REQUIRES batcheig-fortran DESCRIPTION "The Fortran module batcheig_gpu")
batcheig_install_library(batcheig_lapack DESCRIPTION "batcheig in place of LAPACK's Hermitian eigensolvers")
if(TARGET batcheig_lapack_solver)
  install(TARGETS batcheig_lapack_solver LIBRARY)
endif()

if(NOT TARGET batcheig_mpi)
  set(unless_mpi REGEX "/mpi[^/]*$" EXCLUDE)
endif()
install(DIRECTORY include/batcheig TYPE INCLUDE ${unless_mpi})
if(TARGET batcheig_fortran)
  # Some compilers also read the modules that the public ones use.
  install(DIRECTORY $<TARGET_PROPERTY:batcheig_fortran,Fortran_MODULE_DIRECTORY>/ DESTINATION ${module_destination}
    FILES_MATCHING PATTERN "batcheig*.mod")
  set_property(TARGET batcheig_fortran batcheig_fortran_gpu APPEND PROPERTY
    LINK_OPTIONS LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/fortran-exports.map)
endif()

write_basic_package_version_file(package/batcheig-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/batcheig-config.cmake ${PROJECT_BINARY_DIR}/package/batcheig-config-version.cmake
  DESTINATION ${package_destination})
install(FILES LICENSE TYPE DOC)
