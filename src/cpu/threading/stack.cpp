#include "cpu/threading/stack.hpp"

#include <link.h>
#include <pthread.h>

#include <cstdint>
#include <span>

namespace batcheig::cpu {
namespace {

constexpr std::size_t solve_bytes = std::size_t{512} << 10U;

int add_thread_local_bytes(dl_phdr_info* module, std::size_t /*size*/, void* total) {
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type == PT_TLS) *static_cast<std::size_t*>(total) += segment.p_memsz + segment.p_align;
  }
  return 0;
}

/// glibc takes these out of each thread's stack, and a program's threadprivate arrays can be large.
const std::size_t thread_local_bytes = [] {
  std::size_t total = 0;
  dl_iterate_phdr(add_thread_local_bytes, &total);
  return total;
}();

struct Stack {
  void* lowest = nullptr;
  std::size_t bytes = 0;
};

Stack stack_of_this_thread() {
  Stack stack;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  pthread_attr_getstack(&attributes, &stack.lowest, &stack.bytes);
  pthread_attr_destroy(&attributes);
  return stack;
}

}  // namespace

std::size_t own_stack_bytes() { return 4 * solve_bytes + thread_local_bytes; }

bool has_stack_for_a_solve() {
  thread_local const Stack stack = stack_of_this_thread();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::uintptr_t left = here - reinterpret_cast<std::uintptr_t>(stack.lowest);
  return left >= solve_bytes && left <= stack.bytes;
}

}  // namespace batcheig::cpu
