// Finds out whose memory holds each array of a call.
#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "batcheig/errors.hpp"
#include "core/stack_list.hpp"
#include "cpu/reachable.hpp"
#include "cuda/devices.hpp"
#include "cuda/memory/lines.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {
namespace {

/// Callers keep a batch in a few allocations, and asking CUDA costs more than all the rest of a small problem's set-up.
/// The answers are good for one call only: memory may be freed, and its addresses reused, between two.
class RecentAllocations {
 public:
  runtime::Allocation find(const void* address) {
    for (const runtime::Allocation& allocation : recent_) {
      if (allocation.contains(address)) return allocation;
    }
    const runtime::Allocation allocation = runtime::allocation_at(address);
    if (allocation.size > 0) recent_[found_++ % recent_.size()] = allocation;
    return allocation;
  }

 private:
  std::array<runtime::Allocation, 8> recent_{};
  std::size_t found_ = 0;
};

/// CUDA knows nothing of the extent of host memory. But stacked arrays start on the page on which the last one ended.
class RecentHostPages {
 public:
  [[nodiscard]] bool contain(const void* address) const { return std::ranges::count(pages_, page_of(address)) > 0; }
  void add(const void* address) { pages_[added_++ % pages_.size()] = page_of(address); }

 private:
  static std::uintptr_t page_of(const void* address) {
    constexpr std::uintptr_t smallest_page = 4096;
    return reinterpret_cast<std::uintptr_t>(address) / smallest_page;
  }

  std::array<std::uintptr_t, 4> pages_{};  ///< One for each array of a problem.
  std::size_t added_ = 0;
};

class Locator {
 public:
  Locator(core::ScalarSize size, core::Location some_gpu) : size_(size), some_gpu_(some_gpu) {}

  void locate(core::Stack& stack) {
    problem_ = stack.index + stack.count - 1;
    gpu_ = core::on_host;
    for_each_array(stack, [&](auto& array, const auto& lines, Field& field) {
      std::tie(array.location, array.pinned) = locate(lines, field);
    });
  }

  /// Whether its problems have arrays in different kinds of memory, or on different GPUs.
  bool is_mixed(core::Stack stack) {
    problem_ = stack.index;
    bool mixed = false;
    for_each_array(stack,
                   [&](auto& /*array*/, const auto& lines, Field& field) { mixed = mixed || is_mixed(lines, field); });
    return mixed;
  }

  void find_pinned(core::Stack& stack) {
    for_each_array(stack, [&](auto& array, const auto& lines, Field& /*field*/) {
      if (lines.data == nullptr || host_pages_.contain(lines.data)) return;
      array.pinned = allocations_.find(lines.data).size > 0;
      if (!array.pinned) host_pages_.add(lines.last_byte());
    });
  }

 private:
  struct Field {
    const char* name;
    runtime::Allocation last_on_gpu{};
  };

  /// Where an array is, and whether it is pinned there.
  using Place = std::pair<core::Location, bool>;

  template <class Visit>
  void for_each_array(core::Stack& stack, Visit visit) {
    visit(stack.a, input_lines(stack.a, stack.n, size_, stack.count), fields_[0]);
    visit(stack.b, input_lines(stack.b, stack.n, size_, stack.count), fields_[1]);
    visit(stack.values, value_lines(stack, size_), fields_[2]);
    visit(stack.vectors, vector_lines(stack, size_), fields_[3]);
  }

  /// A few separate allocations may be evenly spaced by chance, so each is asked about. Many are one array.
  template <class Byte>
  bool leaves_pageable_memory(const Lines<Byte>& lines) {
    constexpr std::size_t few = 16;
    for (std::size_t k = 1; lines.arrays < few && k + 1 < lines.arrays; ++k) {
      if (allocations_.find(lines.array(k).data).size > 0) return true;
    }
    return allocations_.find(lines.last_byte()).size > 0;
  }

  /// Asks once for each allocation that the arrays pass through. With virtual memory management there may be several.
  template <class Byte>
  bool is_mixed(const Lines<Byte>& lines, const Field& field) {
    if (lines.data == nullptr || lines.arrays == 1 || lines.stride == 0) return false;
    const runtime::Allocation first = allocations_.find(lines.data);
    if (first.size == 0) return leaves_pageable_memory(lines);
    if (first.location == core::on_host) return !first.contains(lines.last_byte());
    for (runtime::Allocation current = first; !current.contains(lines.last_byte());) {
      const std::size_t next =
          (current.start + current.size - reinterpret_cast<std::uintptr_t>(lines.data) + lines.stride - 1) /
          lines.stride;
      if (next >= lines.arrays) break;
      current = allocations_.find(lines.array(next).data);
      if (current.size == 0 && !cpu::is_reachable(lines.array(next).data)) reject_overrun(problem_ + next, field);
      if (current.location != first.location) return true;
    }
    return false;
  }

  [[noreturn]] static void reject_overrun(std::size_t problem, const Field& field) {
    throw InvalidProblem(problem, field.name, "runs past the end of its device allocation");
  }

  /// A field of a strided batch stays in one allocation.
  template <class Byte>
  Place locate(const Lines<Byte>& array, Field& field) {
    if (array.data == nullptr) return {core::on_host, false};
    const runtime::Allocation& last = field.last_on_gpu;
    const bool as_before = last.contains(array.data) && last.contains(array.last_byte());
    if (as_before && (gpu_ == core::on_host || gpu_ == last.location)) return {gpu_ = last.location, false};
    return search(array.data, array.last_byte(), field);
  }

  [[gnu::noinline]] Place search(const void* first, const void* last, Field& field) {
    const runtime::Allocation allocation =
        host_pages_.contain(first) ? runtime::Allocation{} : allocations_.find(first);
    const core::Location location = allocation.location;
    // CUDA has failed, and so will this problem, on any GPU. But the host must not touch it.
    if (!allocation.answered && !cpu::is_reachable(first)) return {some_gpu_, false};
    if (location == core::on_host) {
      if (allocation.size == 0) host_pages_.add(last);
      return {location, allocation.contains(last)};
    }

    if (gpu_ != core::on_host && gpu_ != location) reject_second_gpu(field.name, location);
    // A kernel that strays off the device's memory breaks the caller's CUDA context for good. With virtual memory
    // management, though, one array may span several allocations.
    if (!allocation.contains(last) && allocations_.find(last).location != location) {
      reject_overrun(problem_, field);
    }
    gpu_ = location;
    field.last_on_gpu = allocation;
    return {location, false};
  }

  [[noreturn]] void reject_second_gpu(const char* field, core::Location location) const {
    throw InvalidProblem(
        problem_, field,
        "is on GPU " + std::to_string(location) + ", but another array on GPU " + std::to_string(gpu_));
  }

  core::ScalarSize size_;
  core::Location some_gpu_;
  std::array<Field, 4> fields_{{{"a.data"}, {"b.data"}, {"values"}, {"vectors.data"}}};
  RecentAllocations allocations_;
  RecentHostPages host_pages_;
  std::size_t problem_ = 0;
  core::Location gpu_ = core::on_host;
};

/// A stack is refused for its last problem. This throws for an earlier one, if that is at fault too.
void refuse_any_before(std::size_t refused, std::span<const core::Stack> stacks, Locator locator) {
  for (const core::Stack& stack : stacks) {
    for (std::size_t k = 0; k < stack.count && stack.index + k < refused; ++k) {
      core::Stack problem = stack.member(k);
      locator.locate(problem);
    }
  }
}

}  // namespace

void locate(std::vector<core::Stack>& stacks, core::ScalarType scalar, core::Location some_gpu) try {
  Locator locator(core::size_of(scalar), some_gpu);
  const auto is_mixed = [&](const core::Stack& stack) { return stack.count > 1 && locator.is_mixed(stack); };
  if (std::ranges::any_of(stacks, is_mixed)) {
    std::vector<core::Stack> scratch;
    core::split_into_problems(stacks, scratch, is_mixed);
  }
  for (core::Stack& stack : stacks) locator.locate(stack);
} catch (const InvalidProblem& error) {
  refuse_any_before(error.problem(), stacks, {core::size_of(scalar), some_gpu});
  throw;
}

void find_pinned(std::span<core::Stack> stacks) {
  if (!runtime::is_in_use()) return;
  // The sizes of the entries only help to skip questions.
  Locator locator(core::size_of(core::ScalarType::float32), core::on_host);
  for (core::Stack& stack : stacks) locator.find_pinned(stack);
}

}  // namespace batcheig::cuda
