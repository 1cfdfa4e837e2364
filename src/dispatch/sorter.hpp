// The order in which stacks are solved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/stack.hpp"

namespace batcheig::dispatch {

/// Keeps its buffers from one batch to the next, so that a warm call allocates nothing here. Every sort is stable.
class Sorter {
 public:
  /// Largest first, and those that share B side by side.
  void sort(std::vector<core::Stack>& stacks);

  /// By the keys, which are below `key_count`. Returns where the stacks of each key end.
  std::span<const std::size_t> sort_by(std::vector<core::Stack>& stacks, std::span<const std::uint32_t> keys,
                                       std::size_t key_count);

 private:
  void split_where_b_repeats(std::vector<core::Stack>& stacks);
  void gather_shared_b(std::vector<core::Stack>& stacks);
  void sort_largest_first(std::vector<core::Stack>& stacks);

  std::vector<std::uint32_t> keys_;
  std::vector<std::size_t> ends_;
  std::vector<std::uint32_t> first_users_;                           ///< From a B to the first stack that has it.
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> b_ranges_;  ///< The first and last B of each stack.
  std::vector<core::Stack> reordered_;
};

}  // namespace batcheig::dispatch
