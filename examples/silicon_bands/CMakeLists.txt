# The physics is a library of its own so that a test can check its energies.
add_library(silicon_physics STATIC bands.cpp crystal.cpp davidson.cpp plot.cpp)
target_include_directories(silicon_physics PUBLIC .)
target_link_libraries(silicon_physics PUBLIC batcheig::batcheig batcheig_host_lapack)

add_executable(silicon_bands main.cpp)
target_link_libraries(silicon_bands PRIVATE silicon_physics)

if(TARGET batcheig::mpi)
  add_executable(silicon_bands_mpi main_mpi.cpp)
  target_link_libraries(silicon_bands_mpi PRIVATE silicon_physics batcheig::mpi)
endif()
