#include "cpu/arena.hpp"

#include <algorithm>

namespace batcheig::cpu {

int Arena::reserve(std::size_t slot_bytes, int wanted) noexcept {
  slot_bytes_ = slot_bytes;
  auto slots = static_cast<std::size_t>(wanted);
  if (limit_ != 0) slots = std::min(slots, limit_ / slot_bytes);
  while (slots * slot_bytes > capacity_) {
    memory_.reset();
    memory_.reset(static_cast<std::byte*>(std::aligned_alloc(workspace_alignment, slots * slot_bytes)));
    capacity_ = memory_ ? slots * slot_bytes : 0;
    if (!memory_) slots /= 2;
  }
  return static_cast<int>(slots);
}

}  // namespace batcheig::cpu
