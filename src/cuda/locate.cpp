// Finds out whose memory holds each array of a call.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "batcheig/errors.hpp"
#include "cuda/devices.hpp"
#include "cuda/lines.hpp"
#include "cuda/runtime.hpp"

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
  explicit Locator(ScalarSize size) : size_(size) {}

  void locate(core::Task& task) {
    problem_ = task.index;
    gpu_ = core::on_host;
    task.a.location = locate(input_lines(task.a, task.n, size_), "a.data");
    task.b.location = locate(input_lines(task.b, task.n, size_), "b.data");
    task.values_location = locate(value_lines(task, size_), "values");
    task.vectors.location = locate(vector_lines(task, size_), "vectors.data");
  }

 private:
  template <class Byte>
  core::Location locate(const Lines<Byte>& array, const char* field) {
    if (array.data == nullptr) return core::on_host;
    const runtime::Allocation allocation =
        host_pages_.contain(array.data) ? runtime::Allocation{} : allocations_.find(array.data);
    const core::Location location = allocation.location;
    if (location == core::on_host) {
      host_pages_.add(array.last_byte());
      return location;
    }

    if (gpu_ != core::on_host && gpu_ != location) reject_second_gpu(field, location);
    // A kernel that strays off the device's memory breaks the caller's CUDA context for good. With virtual memory
    // management, though, one array may span several allocations.
    if (!allocation.contains(array.last_byte()) && allocations_.find(array.last_byte()).location != location) {
      throw InvalidProblem(problem_, field, "runs past the end of its device allocation");
    }
    gpu_ = location;
    return location;
  }

  [[noreturn]] void reject_second_gpu(const char* field, core::Location location) const {
    throw InvalidProblem(
        problem_, field,
        "is on GPU " + std::to_string(location) + ", but another array on GPU " + std::to_string(gpu_));
  }

  ScalarSize size_;
  RecentAllocations allocations_;
  RecentHostPages host_pages_;
  std::size_t problem_ = 0;
  core::Location gpu_ = core::on_host;
};

}  // namespace

void locate(std::span<core::Task> tasks, core::ScalarType scalar) {
  Locator locator(size_of(scalar));
  for (core::Task& task : tasks) locator.locate(task);
}

}  // namespace batcheig::cuda
