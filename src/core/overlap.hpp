// Finds outputs that would overwrite each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/stack.hpp"

namespace batcheig::core {

/// Keeps its buffer from one batch to the next, so that a warm call allocates nothing here.
class OverlapCheck {
 public:
  /// Throws InvalidProblem if two outputs share a byte. They may interleave, as the columns of psi(:,k,:) do.
  void refuse_overlapping_outputs(std::span<const Stack> stacks, ScalarType scalar);

  /// The bytes [start + i pitch + k stride, ... + length), for each line i of each problem k.
  struct Output {
    std::uintptr_t start = 0;
    std::size_t length = 0;
    std::size_t lines = 1;
    std::size_t pitch = 0;
    std::size_t count = 1;
    std::size_t stride = 0;
    std::uint32_t index = 0;  ///< Of the first problem.
    const char* field = nullptr;

    [[nodiscard]] std::uintptr_t end() const { return start + (count - 1) * stride + (lines - 1) * pitch + length; }
  };

 private:
  std::vector<Output> outputs_;
};

}  // namespace batcheig::core
