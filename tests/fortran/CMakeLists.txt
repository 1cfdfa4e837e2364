if(NOT BATCHEIG_FORTRAN)
  return()
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-O0;-fcheck=bounds,pointer>")

add_library(fortran_test_support STATIC support.f90)
target_link_libraries(fortran_test_support PUBLIC batcheig::fortran)
target_include_directories(fortran_test_support INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

function(add_fortran_program name source)
  add_executable(fortran_${name}_test ${source})
  target_link_libraries(fortran_${name}_test PRIVATE ${ARGN} fortran_test_support)
  set_target_properties(fortran_${name}_test PROPERTIES Fortran_MODULE_DIRECTORY ${name})
endfunction()

function(add_fortran_test name)
  add_fortran_program(${ARGV})
  add_test(NAME fortran.${name} COMMAND fortran_${name}_test)
endfunction()

# These use the GPU if there is one, and otherwise the host.
foreach(name solve gpu)
  add_fortran_test(${name} typed_test.F90 batcheig::fortran_gpu)
  target_compile_definitions(fortran_${name}_test PRIVATE BODY="${name}_tests.inc")
endforeach()
add_fortran_test(misuse misuse_test.f90 batcheig::fortran_gpu)
add_fortran_test(stack stack_test.f90)
add_fortran_test(solver solver_test.F90)
target_compile_definitions(fortran_solver_test PRIVATE VERSION="${PROJECT_VERSION}" WITH_CUDA=$<BOOL:${BATCHEIG_CUDA}>)

# Only an optimiser could keep a job's outputs in registers.
add_fortran_test(job job_test.f90)
target_compile_options(fortran_job_test PRIVATE -O2)

# Linked first, the emulated library takes the place of the real one.
add_fortran_test(emulated emulated_test.f90 batcheig_emulated)
set_tests_properties(fortran.emulated PROPERTIES LABELS emulated)

add_fortran_test(enqueue typed_test.F90 batcheig::fortran_gpu)
add_fortran_test(emulated_enqueue typed_test.F90 batcheig_emulated batcheig::fortran_gpu)
foreach(program fortran_enqueue_test fortran_emulated_enqueue_test)
  target_sources(${program} PRIVATE graphs.c)
  target_compile_definitions(${program} PRIVATE BODY="enqueue_tests.inc")
endforeach()
if(BATCHEIG_CUDA)
  target_compile_definitions(fortran_enqueue_test PRIVATE WITH_CUDA)
  target_link_libraries(fortran_enqueue_test PRIVATE CUDA::cudart_static)
endif()
target_compile_definitions(fortran_emulated_enqueue_test PRIVATE EMULATED)
target_include_directories(fortran_emulated_enqueue_test PRIVATE ../emulation/include)
set_tests_properties(fortran.emulated_enqueue PROPERTIES LABELS emulated)

add_fortran_test(offload offload_test.f90 batcheig::fortran_gpu)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_fortran_test(emulated_offload offload_test.f90 batcheig_emulated batcheig::fortran_gpu)
  target_sources(fortran_emulated_offload_test PRIVATE data_regions.c)
  target_include_directories(fortran_emulated_offload_test PRIVATE ../emulation/include)
  set_tests_properties(fortran.emulated_offload PROPERTIES LABELS emulated FAIL_REGULAR_EXPRESSION "on the host")

  set(offload_flags -fopenacc -fopenmp -foffload=disable)
  foreach(program fortran_offload_test fortran_emulated_offload_test)
    target_compile_options(${program} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:${offload_flags}>")
    target_link_options(${program} PRIVATE ${offload_flags})
  endforeach()
endif()

if(TARGET batcheig_mpi)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F08_MODULE)
  add_fortran_program(mpi ranks_test.f90 MPI::MPI_Fortran)
  # tests/mpi, which is read later, knows how to start ranks.
  cmake_language(DEFER DIRECTORY .. CALL add_mpi_test fortran 2 fortran_mpi_test)
endif()

function(expect_stop argument message)
  add_test(NAME fortran.stops.${argument} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:fortran_misuse_test>
    -DARGUMENTS=${argument} -DSTATUS=1 -DSTDOUT=^$ "-DSTDERR=^batcheig: ${message}"
    -P ${PROJECT_SOURCE_DIR}/tests/programs/expect_run.cmake)
endfunction()
expect_stop(unseen_misuse "problem 1: il:iu is 1:7")
expect_stop(unseen_failure "3 of 3 problems failed")
expect_stop(unseen_in_job "3 of 3 problems failed")

# A job must never get a temporary. The first argument shows that nothing else is wrong with the program.
function(submit_argument name argument)
  add_test(NAME fortran.submits.${name} COMMAND ${CMAKE_Fortran_COMPILER} -fsyntax-only -I${PROJECT_BINARY_DIR}/modules
    -DARGUMENT=${argument} ${CMAKE_CURRENT_SOURCE_DIR}/submit_argument.F90)
  if(ARGN)
    set_tests_properties(fortran.submits.${name} PROPERTIES PASS_REGULAR_EXPRESSION ${ARGN})
  endif()
endfunction()
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  submit_argument(a_section "h(:,:,::2)")
  submit_argument(no_expression "2*h" "no specific subroutine")
  submit_argument(no_vector_subscript "h(:,:,[2,1])" "no specific subroutine|vector subscripts")
  submit_argument(no_array_without_target "plain" "no specific subroutine")
endif()

add_test(NAME fortran.codes
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/same_codes.cmake)

add_test(NAME fortran.needs_no_cublas_or_mpi COMMAND ldd $<TARGET_FILE:fortran_emulated_test>)
set_tests_properties(fortran.needs_no_cublas_or_mpi PROPERTIES
  PASS_REGULAR_EXPRESSION libbatcheig_fortran FAIL_REGULAR_EXPRESSION "libcublas|libmpi")

if(BATCHEIG_BUILD_PROGRAMS)
  add_test(NAME fortran.graphene COMMAND graphene)
endif()
