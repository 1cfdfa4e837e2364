// A task's arrays as they lie in memory: lines of adjacent entries, which are columns unless the array is transposed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/task.hpp"
#include "cuda/scalar.hpp"

namespace batcheig::cuda {

/// The entries of each line that belong to the array.
enum class Part : std::uint8_t { all, from_diagonal, up_to_diagonal };

/// Byte is std::byte, or its const.
template <class Byte>
struct Lines {
  Byte* data = nullptr;
  std::size_t count = 0;
  std::size_t length = 0;  ///< In entries, as is ld.
  std::size_t ld = 0;
  std::size_t entry_bytes = 0;
  Part part = Part::all;

  [[nodiscard]] std::size_t line_bytes() const { return length * entry_bytes; }
  [[nodiscard]] std::size_t pitch() const { return ld * entry_bytes; }
  [[nodiscard]] Byte* line(std::size_t j) const { return data + j * pitch(); }
  [[nodiscard]] Byte* last_byte() const { return line(count - 1) + line_bytes() - 1; }

  /// Line j's part is its bytes [part_begin, part_end).
  [[nodiscard]] std::size_t part_begin(std::size_t j) const {
    return part == Part::from_diagonal ? j * entry_bytes : 0;
  }
  [[nodiscard]] std::size_t part_end(std::size_t j) const {
    return part == Part::up_to_diagonal ? (j + 1) * entry_bytes : line_bytes();
  }

  /// Of all the parts together.
  [[nodiscard]] std::size_t packed_bytes() const {
    return (part == Part::all ? count * length : count * (count + 1) / 2) * entry_bytes;
  }
};

inline Lines<const std::byte> input_lines(const core::HermitianInput& input, int n, ScalarSize size) {
  return {.data = static_cast<const std::byte*>(input.data),
          .count = static_cast<std::size_t>(n),
          .length = static_cast<std::size_t>(n),
          .ld = static_cast<std::size_t>(input.ld),
          .entry_bytes = size.entry,
          .part = input.transposed ? Part::up_to_diagonal : Part::from_diagonal};
}

inline Lines<std::byte> value_lines(const core::Task& task, ScalarSize size) {
  const auto count = static_cast<std::size_t>(task.count);
  return {
      .data = static_cast<std::byte*>(task.values), .count = 1, .length = count, .ld = count, .entry_bytes = size.real};
}

inline Lines<std::byte> vector_lines(const core::Task& task, ScalarSize size) {
  return {.data = static_cast<std::byte*>(task.vectors.data),
          .count = static_cast<std::size_t>(task.vectors.transposed ? task.n : task.count),
          .length = static_cast<std::size_t>(task.vectors.transposed ? task.count : task.n),
          .ld = static_cast<std::size_t>(task.vectors.ld),
          .entry_bytes = size.entry};
}

/// Whether an input or output must be staged.
template <class Array>
bool is_on_host(const Array& array) {
  return array.location == core::on_host && array.data != nullptr;
}

}  // namespace batcheig::cuda
