// Pinned host memory that only grows, since pinning costs more than solving a small batch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

class PinnedBuffer {
 public:
  /// Room for `count` objects, in any state. No copy or kernel may still be using what the last call returned.
  template <class T>
  std::span<T> room_for(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes > capacity_) {
      const std::size_t roomy = bytes + std::min(bytes, most_headroom);
      capacity_ = 0;
      memory_.reset();
      memory_ = runtime::allocate_pinned(roomy);
      capacity_ = roomy;
    }
    return {reinterpret_cast<T*>(memory_.get()), count};
  }

 private:
  static constexpr std::size_t most_headroom = 1 << 20;

  runtime::PinnedMemory memory_;
  std::size_t capacity_ = 0;
};

}  // namespace batcheig::cuda
