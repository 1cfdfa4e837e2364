# Puts the shared libraries into the wheel. A wheel cannot hold symbolic links, so their names have no version.
add_custom_target(batcheig_wheel_libraries)
foreach(library batcheig batcheig_mpi batcheig_lapack)
  if(TARGET ${library})
    add_dependencies(batcheig_wheel_libraries ${library})
    set_property(TARGET ${library} PROPERTY VERSION)
    set_property(TARGET ${library} PROPERTY SOVERSION)
    batcheig_find_dependencies_when_installed(${library})
    install(TARGETS ${library} LIBRARY DESTINATION batcheig COMPONENT python)
  endif()
endforeach()

# JAX's custom call, if the build has XLA's headers. They come with jaxlib, which pyproject.toml asks pip for.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(*jaxlib.__path__, end='')"
  OUTPUT_VARIABLE jaxlib_folder ERROR_QUIET)
if(jaxlib_folder)
  add_library(batcheig_jax MODULE jax_custom_call.cpp)
  target_include_directories(batcheig_jax PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(batcheig_jax SYSTEM PRIVATE ${jaxlib_folder}/include)
  target_compile_options(batcheig_jax PRIVATE -Wno-pedantic) # It makes GCC refuse XLA's c_api.h.
  target_link_libraries(batcheig_jax PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(batcheig_jax PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_dependencies(batcheig_wheel_libraries batcheig_jax)
  install(TARGETS batcheig_jax LIBRARY DESTINATION batcheig COMPONENT python)
else()
  message(WARNING "Without jaxlib's headers, batcheig.eigh and its relatives will refuse JAX's arrays.")
endif()
