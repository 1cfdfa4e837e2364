// The order in which tasks are solved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/task.hpp"

namespace batcheig::dispatch {

/// Keeps its buffers from one batch to the next, so that a warm call allocates nothing here. Every sort is stable.
class Sorter {
 public:
  /// Largest first, and those that share B side by side.
  void sort(std::vector<core::Task>& tasks);

  /// By the keys, which are below `key_count`. Returns where the tasks of each key end.
  std::span<const std::size_t> sort_by(std::vector<core::Task>& tasks, std::span<const std::uint32_t> keys,
                                       std::size_t key_count);

 private:
  void gather_shared_b(std::vector<core::Task>& tasks);
  void sort_largest_first(std::vector<core::Task>& tasks);

  std::vector<std::uint32_t> keys_;
  std::vector<std::size_t> ends_;
  std::vector<std::uint32_t> first_users_;  ///< From a B to the first task that has it.
  std::vector<core::Task> reordered_;
};

}  // namespace batcheig::dispatch
