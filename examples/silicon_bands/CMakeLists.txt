# The physics is a library of its own so that a test can check its energies.
add_library(silicon_physics STATIC bands.cpp crystal.cpp davidson.cpp)
target_include_directories(silicon_physics PUBLIC .)
target_link_libraries(silicon_physics PUBLIC batcheig::batcheig batcheig_host_lapack)

add_executable(silicon_bands main.cpp plot.cpp)
target_link_libraries(silicon_bands PRIVATE silicon_physics)
