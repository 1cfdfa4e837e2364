// Fiber stacks, kept for reuse: mapping one costs as much as a hundred switches.
#pragma once

#include <boost/context/stack_context.hpp>
#include <cstddef>
#include <deque>
#include <vector>

#include "emulation/guarded_memory.hpp"

namespace batcheig::emulation {

/// A Boost.Context stack allocator over the calling thread's pool.
class PooledStack {
 public:
  static boost::context::stack_context allocate() {
    if (idle.empty()) idle.push_back(map_stack());
    const boost::context::stack_context stack = idle.back();
    idle.pop_back();
    return stack;
  }

  static void deallocate(const boost::context::stack_context& stack) { idle.push_back(stack); }

 private:
  static constexpr std::size_t stack_bytes = 256 << 10;

  static boost::context::stack_context map_stack() {
    // Stacks that all began at a page border would compete for the same few cache sets.
    const std::size_t stagger = mapped.size() % 16 * 256;
    const auto bytes = mapped.emplace_back(stack_bytes, 1).bytes();
    boost::context::stack_context stack;
    stack.size = bytes.size() - stagger;
    stack.sp = bytes.data() + stack.size;
    return stack;
  }

  static inline thread_local std::deque<GuardedMemory> mapped;
  static inline thread_local std::vector<boost::context::stack_context> idle;
};

}  // namespace batcheig::emulation
