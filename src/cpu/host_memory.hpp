// How much memory the process may use.
#pragma once

#include <cstddef>

namespace batcheig::cpu {

/// The machine's memory, or the least limit of the process's cgroup and those above it. Beyond such a limit an
/// allocation succeeds, and the process is killed when it uses the memory.
std::size_t host_memory_bytes();

}  // namespace batcheig::cpu
