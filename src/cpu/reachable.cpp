#include "cpu/reachable.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "batcheig/errors.hpp"

namespace batcheig::cpu {
namespace {

/// Has the kernel copy one byte within this process: it answers EFAULT where a load would crash. Any other error means
/// that the call is not allowed here, and so says nothing about the address.
bool would_fault(const void* address) {
  char byte = 0;
  const iovec from{const_cast<void*>(address), 1};
  const iovec to{&byte, 1};
  return process_vm_writev(getpid(), &from, 1, &to, 1, 0) < 0 && errno == EFAULT;
}

/// CUDA reserves addresses in aligned blocks of 2 MiB, so one answer serves a whole block.
std::uintptr_t block_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address) >> 21U; }

}  // namespace

bool is_reachable(const void* address) { return !would_fault(address); }

void check_reachable(const void* array, std::size_t problem, const char* field) {
  if (would_fault(array)) throw InvalidProblem(problem, field, "is not in host memory, which the cpu backend needs");
}

void check_reachable(std::span<const core::Stack> stacks) {
  std::array<std::uintptr_t, 64> readable_blocks{};  // A direct-mapped cache; zero marks a free entry.
  for (const core::Stack& stack : stacks) {
    const auto check = [&](const void* address, const char* field) {
      const std::uintptr_t block = block_of(address);
      std::uintptr_t& known = readable_blocks[block % readable_blocks.size()];
      if (address == nullptr || (block == known && block != 0)) return;
      check_reachable(address, stack.index, field);
      known = block;
    };
    check(stack.a.data, "a.data");
    check(stack.b.data, "b.data");
    check(stack.values.data, "values");
    check(stack.vectors.data, "vectors.data");
  }
}

}  // namespace batcheig::cpu
