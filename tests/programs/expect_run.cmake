# Runs PROGRAM with ARGUMENTS. It must end with STATUS, and its two streams must match STDOUT and STDERR.
# CTest's own PASS_REGULAR_EXPRESSION would ignore the status and mix the streams.

separate_arguments(ARGUMENTS)
execute_process(COMMAND ${PROGRAM} ${ARGUMENTS} RESULT_VARIABLE status OUTPUT_VARIABLE stdout ERROR_VARIABLE stderr)
if(NOT status STREQUAL STATUS OR NOT stdout MATCHES "${STDOUT}" OR NOT stderr MATCHES "${STDERR}")
  message(FATAL_ERROR "status ${status}, expected ${STATUS}\n"
                      "stdout, expected to match '${STDOUT}':\n${stdout}\n"
                      "stderr, expected to match '${STDERR}':\n${stderr}")
endif()
