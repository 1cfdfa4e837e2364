// Finds out whose memory holds each array of a call.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "batcheig/errors.hpp"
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
  Locator(ScalarSize size, core::Location some_gpu) : size_(size), some_gpu_(some_gpu) {}

  void locate(core::Task& task) {
    problem_ = task.index;
    gpu_ = core::on_host;
    std::tie(task.a.location, task.a.pinned) = locate(input_lines(task.a, task.n, size_), fields_[0]);
    std::tie(task.b.location, task.b.pinned) = locate(input_lines(task.b, task.n, size_), fields_[1]);
    task.values_location = locate(value_lines(task, size_), fields_[2]).first;
    std::tie(task.vectors.location, task.vectors.pinned) = locate(vector_lines(task, size_), fields_[3]);
  }

 private:
  struct Field {
    const char* name;
    runtime::Allocation last_on_gpu{};
  };

  /// Where an array is, and whether it is pinned there.
  using Place = std::pair<core::Location, bool>;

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
      throw InvalidProblem(problem_, field.name, "runs past the end of its device allocation");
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

  ScalarSize size_;
  core::Location some_gpu_;
  std::array<Field, 4> fields_{{{"a.data"}, {"b.data"}, {"values"}, {"vectors.data"}}};
  RecentAllocations allocations_;
  RecentHostPages host_pages_;
  std::size_t problem_ = 0;
  core::Location gpu_ = core::on_host;
};

}  // namespace

void locate(std::span<core::Task> tasks, core::ScalarType scalar, core::Location some_gpu) {
  Locator locator(size_of(scalar), some_gpu);
  for (core::Task& task : tasks) locator.locate(task);
}

}  // namespace batcheig::cuda
