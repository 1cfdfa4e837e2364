if(NOT TARGET batcheig_mpi)
  return()
endif()

# The settings let Open MPI run as root and on fewer cores than ranks, and skip its search for a network.
function(add_mpi_test name ranks program)
  add_test(NAME mpi.${name}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${program}> ${ARGN})
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_hwloc_base_binding_policy=none OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1)
  set_tests_properties(mpi.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 LABELS mpi)
endfunction()

add_library(mpi_test_cases OBJECT collective_test.cpp device_test.cpp)
target_link_libraries(mpi_test_cases PUBLIC batcheig_test_support PRIVATE batcheig::mpi)

add_executable(mpi_test $<TARGET_OBJECTS:mpi_test_cases>)
target_link_libraries(mpi_test PRIVATE batcheig_test_support batcheig::mpi)
if(BATCHEIG_CUDA)
  target_sources(mpi_test PRIVATE ../support/device_copy.cpp)
  target_link_libraries(mpi_test PRIVATE batcheig_cuda_runtime)
else()
  target_sources(mpi_test PRIVATE ../support/device_copy_without_cuda.cpp)
endif()
foreach(ranks RANGE 1 4)
  add_mpi_test(cpu.${ranks} ${ranks} mpi_test --gtest_filter=Collective.* --gtest_brief=1)
endforeach()
add_mpi_test(cuda 2 mpi_test --gtest_filter=OnDevice.*:OnSharedGpu.*)
set_tests_properties(mpi.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")

add_executable(mpi_long_message_test long_message_test.cpp)
target_link_libraries(mpi_long_message_test PRIVATE batcheig_mpi_messages batcheig::mpi)
add_mpi_test(long_message 2 mpi_long_message_test)

# The front end and the whole library in one program, so that both see the same emulated GPU.
set(kernel ${PROJECT_SOURCE_DIR}/src/mpi/transfer/cuda/copy_arrays.cu)
set_source_files_properties(${kernel} PROPERTIES LANGUAGE CXX)
add_executable(emulated_mpi_test $<TARGET_OBJECTS:mpi_test_cases> emulated_cluster.cpp ../emulation/device_copy.cpp ${kernel})
target_link_libraries(emulated_mpi_test
  PRIVATE batcheig_cuda_emulated batcheig_test_support batcheig_mpi_portable batcheig_mpi_gpu batcheig_api)
set_target_properties(emulated_mpi_test PROPERTIES SHARES_LAPACK ON)
add_mpi_test(emulated.2 2 emulated_mpi_test --gtest_filter=OnDevice.*:OnEmulatedCluster.* --gtest_brief=1)
add_mpi_test(emulated.4 4 emulated_mpi_test --gtest_filter=OnEmulatedCluster.* --gtest_brief=1)
add_mpi_test(emulated.shared 3 emulated_mpi_test --gtest_filter=OnSharedGpu.*)
set_property(TEST mpi.emulated.2 mpi.emulated.4 APPEND PROPERTY ENVIRONMENT BATCHEIG_EMULATION_MEMORY_BYTES=16777216)
set_property(TEST mpi.emulated.shared APPEND PROPERTY ENVIRONMENT BATCHEIG_EMULATION_SHARED_GPUS=1)
set_tests_properties(mpi.emulated.shared PROPERTIES FAIL_REGULAR_EXPRESSION "SKIPPED")

if(BATCHEIG_BUILD_PROGRAMS)
  add_executable(mpi_plan_test plan_test.cpp)
  target_link_libraries(mpi_plan_test PRIVATE batcheig_mpi_simulation batcheig_mpi_plan batcheig::mpi GTest::gtest_main)
  add_test(NAME mpi.plan COMMAND mpi_plan_test)

  if(TARGET batcheig-bench-mpi)
    add_mpi_test(bench 2 batcheig-bench-mpi --backend cpu --repeat 1 z:48-64:12:2)
    set_tests_properties(mpi.bench PROPERTIES FAIL_REGULAR_EXPRESSION " 0 +mpi ")
  endif()
  add_mpi_test(silicon_bands 3 silicon_bands_mpi bands.svg)
  set_tests_properties(mpi.silicon_bands PROPERTIES PASS_REGULAR_EXPRESSION "indirect gap: 0\\.8[12][0-9] eV\nwrote")
endif()
