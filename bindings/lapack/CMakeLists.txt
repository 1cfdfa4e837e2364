# The drop-in depends on the C library alone, so that preloading it brings nothing else into a program.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(batcheig_lapack SHARED
  arguments.cpp call_site.cpp fork_guard.cpp library.cpp report.cpp route.cpp serve.cpp solver_library.cpp symbols.cpp
  thresholds.cpp)
add_library(batcheig::lapack ALIAS batcheig_lapack)
target_compile_options(batcheig_lapack PRIVATE -fno-exceptions -ftls-model=initial-exec)
target_link_libraries(batcheig_lapack PRIVATE batcheig_internal Threads::Threads ${CMAKE_DL_LIBS})
# initfirst: it notes the process's cores before OpenMP can pin the first thread.
# now: binding a function at its first call can take 11 KB of a small stack, to save the vector registers.
target_link_options(batcheig_lapack PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--no-undefined,--version-script=${exports},-z,nodelete,-z,initfirst,-z,now)
set_target_properties(batcheig_lapack PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports} INSTALL_RPATH "")

# The library that it loads, from its own folder, at the first call that it serves.
if(SKBUILD OR NOT BATCHEIG_PRIVATE_OPENBLAS)
  # A wheel has no room for a second copy, and a shared LAPACK needs the real OpenMP.
  set(solver batcheig)
  if(SKBUILD)
    # Unlike a RUNPATH, an RPATH leaves the program's own in force, which leads to conda's newer libstdc++.
    target_link_options(batcheig PRIVATE LINKER:--disable-new-dtags)
  endif()
else()
  # libbatcheig again, without libgomp and with a hidden libstdc++, so that neither can take the place of the program's.
  # libgcc_s stays shared: glibc loads it to unwind its own frames, and aborts if another copy has thrown.
  set(solver batcheig_lapack_solver)
  set(solver_exports ${CMAKE_CURRENT_SOURCE_DIR}/solver-exports.map)
  add_library(${solver} SHARED openmp_stand_in.cpp)
  target_link_libraries(${solver} PRIVATE batcheig_api $<IF:$<BOOL:${BATCHEIG_CUDA}>,batcheig_cuda,batcheig_without_cuda>)
  target_link_options(${solver} PRIVATE -static-libstdc++
    LINKER:--as-needed,--no-undefined,--version-script=${solver_exports},-z,nodelete)
  set_target_properties(${solver} PROPERTIES LINK_DEPENDS ${solver_exports} SKIP_BUILD_RPATH ON INSTALL_RPATH "")
endif()
add_dependencies(batcheig_lapack ${solver})
set_property(SOURCE solver_library.cpp PROPERTY COMPILE_DEFINITIONS
  BATCHEIG_SOLVER_FILE="$<TARGET_SONAME_FILE_NAME:${solver}>" BATCHEIG_LIBRARY_FILE="$<TARGET_SONAME_FILE_NAME:batcheig>")
set_property(SOURCE route.cpp PROPERTY COMPILE_DEFINITIONS BATCHEIG_HAS_CUDA=$<BOOL:${BATCHEIG_CUDA}>)
