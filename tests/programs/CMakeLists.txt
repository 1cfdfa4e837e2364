# The benchmark and the example: their parts through GoogleTest, and the programs as a user runs them.

add_executable(silicon_bands_test silicon_bands_test.cpp)
target_link_libraries(silicon_bands_test PRIVATE silicon_physics GTest::gtest_main)
add_test(NAME silicon_bands.energies COMMAND silicon_bands_test)

function(expect_run name program arguments status stdout stderr)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
    "-DPROGRAM=$<TARGET_FILE:${program}>" "-DARGUMENTS=${arguments}" "-DSTATUS=${status}" "-DSTDOUT=^${stdout}$"
    "-DSTDERR=^${stderr}$" -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_run.cmake)
endfunction()

expect_run(silicon_bands.summary silicon_bands "bands.svg" 0
  ".*\nran on: the [CG]PU .*\ntime in the solver: [0-9.]+ ms.*\nindirect gap: 0\\.8[12][0-9] eV\nwrote bands.svg\n" "")

if(BATCHEIG_CUDA)
  add_test(NAME davidson_graph COMMAND davidson_graph)
  set_tests_properties(davidson_graph PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()

if(NOT TARGET batcheig-bench)
  return()
endif()

add_executable(bench_test bench_test.cpp)
target_link_libraries(bench_test PRIVATE batcheig_bench_parts GTest::gtest_main)
add_test(NAME bench.parts COMMAND bench_test)

function(expect_bench_refusal name arguments message)
  expect_run(bench.refuses.${name} batcheig-bench "${arguments}" 2 "" "batcheig-bench: ${message}\n.*")
endfunction()

set(number "\t[0-9.]+")
set(header "shape\tours_ms\tpeer_ms\tratio\tpeer\tresidual\torthogonality")
set(results "${number}${number}${number}\t[a-z]+/[0-9]+${number}${number}\n")
expect_run(bench.tsv batcheig-bench "--tsv --repeat 1 s:1-9:20:4 d:20-40:5:1 c:33-33:1:2 z:9-18:58:2" 0
  "${header}\ns:1-9:20:4${results}d:20-40:5:1${results}c:33-33:1:2${results}z:9-18:58:2${results}"
  ".* backend on .*, beside .*\nratio: geometric mean [0-9.]+, least [0-9.]+\n")

expect_run(bench.flags batcheig-bench "--tsv --repeat 1 z:2-2:300:1:i d:5-9:7:2:v c:12-12:9:1:iv" 0
  "${header}\nz:2-2:300:1:i${results}d:5-9:7:2:v${results}c:12-12:9:1:iv${results}" ".*")

string(REPEAT "${number}" 11 errors_stages_and_workspace)
expect_run(bench.stages_without_peer batcheig-bench "--tsv --stages --no-peer --memory host z:40-40:2:2" 0
  "${header}\tload_ms\t.*\tstore_ms\tworkspace/A\nz:40-40:2:2${number}\tnan\tnan\tnan${errors_stages_and_workspace}\n"
  "[^\n]* backend on [^\n]*\n")

configure_file(small-trace.tsv . COPYONLY)
expect_run(bench.trace batcheig-bench "--tsv --floor --trace small-trace.tsv" 0
  "${header}\tfloor_ms\nsmall-trace.tsv${number}${number}${number}\t[a-z0-9/]+${number}${number}\t[0-9.e-]+\n"
  ".* backend on .*, beside .*\nratio: .*\n")

expect_bench_refusal(missing_trace "--trace absent.tsv" "cannot read absent.tsv")
expect_bench_refusal(unknown_class "fast" "'fast' is neither TYPE:NMIN-NMAX:COUNT:DIVISOR nor .*")
expect_bench_refusal(unknown_type "q:8-8:1:2" "shape 'q:8-8:1:2': TYPE must be s, d, c or z")
expect_bench_refusal(reversed_sizes "z:9-8:1:2" "shape 'z:9-8:1:2': NMIN must not exceed NMAX")
expect_bench_refusal(zero_divisor "z:8-8:1:0" "shape 'z:8-8:1:0': DIVISOR must be a positive integer, not '0'")
expect_bench_refusal(unknown_flag "z:8-8:1:1:x" "shape 'z:8-8:1:1:x': FLAGS must be i, v or iv")
expect_bench_refusal(enqueue_on_cpu "--backend cpu enqueue" "enqueue and sharing need the cuda backend")
expect_bench_refusal(unknown_option "--fast" "[^\n]*not expected: --fast")
expect_bench_refusal(missing_value "--repeat" "--repeat: [^\n]*missing")
expect_bench_refusal(zero_repeats "--repeat 0" "--repeat must be a positive integer, not '0'")
expect_bench_refusal(unknown_backend "--backend tpu" "--backend: tpu not in {cpu,cuda}")
expect_bench_refusal(device_memory_on_cpu "--backend cpu --memory device" "--memory device needs the cuda backend")

expect_run(bench.help batcheig-bench -h 0 ".*--tridiagonal.*A SHAPE is.*" "")
expect_run(bench.stedc.help batcheig-bench-stedc --help 0 ".*COUNTxN.*Columns.*" "")
expect_run(bench.stedc.refuses_row batcheig-bench-stedc 5 2 "" "batcheig-bench-stedc: '5' is not COUNTxN\n.*")
if(TARGET batcheig-bench-mpi)
  expect_run(bench.mpi.takes_every_option batcheig-bench-mpi
    "--backend auto --memory device --transport nccl --balance never --repeat 2 --simulate z:8-8:1:1:v" 2 ""
    "batcheig-bench-mpi: this benchmark takes no shape with the flag v\n.*")
endif()
