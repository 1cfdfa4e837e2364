// The test's binary stands in for a few functions of the C library, so that the machine seems to be another one.
#pragma once

#include <atomic>
#include <climits>
#include <map>
#include <string>

namespace batcheig::guest::mocks {

/// The variable with the number of cores that the process seems to have. Libraries ask before main starts.
inline constexpr const char* cores_variable = "GUEST_TEST_CORES";

/// After that many, pthread_create fails.
inline std::atomic<int> threads_that_can_start = INT_MAX;

/// If set, all threads but the first take a second to map a buffer. So as many are in the BLAS as on a large node.
inline std::atomic<bool> buffers_come_slowly;

/// If set, the only files of cgroups that exist, with their text.
inline std::map<std::string, std::string>* cgroup_files = nullptr;

/// Counts the calls of operator new.
inline std::atomic<int> allocations;

}  // namespace batcheig::guest::mocks
