// A task's arrays as they lie in memory: lines of adjacent entries, which are columns unless the array is transposed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/task.hpp"
#include "cuda/scalar.hpp"
#include "kernels/tuning.hpp"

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
  core::Location location = core::on_host;
  bool pinned = false;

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

  [[nodiscard]] std::size_t whole_bytes() const { return count * line_bytes(); }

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
          .part = input.transposed ? Part::up_to_diagonal : Part::from_diagonal,
          .location = input.location,
          .pinned = input.pinned};
}

inline Lines<std::byte> value_lines(const core::Task& task, ScalarSize size) {
  const auto count = static_cast<std::size_t>(task.count);
  return {.data = static_cast<std::byte*>(task.values),
          .count = 1,
          .length = count,
          .ld = count,
          .entry_bytes = size.real,
          .location = task.values_location};
}

inline Lines<std::byte> vector_lines(const core::Task& task, ScalarSize size) {
  return {.data = static_cast<std::byte*>(task.vectors.data),
          .count = static_cast<std::size_t>(task.vectors.transposed ? task.n : task.count),
          .length = static_cast<std::size_t>(task.vectors.transposed ? task.count : task.n),
          .ld = static_cast<std::size_t>(task.vectors.ld),
          .entry_bytes = size.entry,
          .location = task.vectors.location,
          .pinned = task.vectors.pinned};
}

/// How the kernels on a GPU get at an array.
enum class Access : std::uint8_t {
  in_place,
  packed,  ///< The host's threads pack its part, with those of its neighbours, into pinned memory.
  copied,  ///< The copy engine moves whole lines, from pinned memory or another GPU.
};

template <class Byte>
Access access_from(core::Location gpu, const Lines<Byte>& array) {
  constexpr std::size_t largest_pitch = std::numeric_limits<std::int32_t>::max();
  if (array.data == nullptr || array.location == gpu) return Access::in_place;
  if (array.location != core::on_host) return Access::copied;
  const bool worth_a_copy = array.whole_bytes() >= kernels::tuning::least_pinned_copy_bytes;
  return array.pinned && worth_a_copy && array.pitch() <= largest_pitch ? Access::copied : Access::packed;
}

/// The usual case, which is worth a short cut.
inline bool is_all_in_place(const core::Task& task, core::Location gpu) {
  return task.a.location == gpu && task.values_location == gpu && (task.b.location == gpu || task.b.data == nullptr) &&
         (task.vectors.location == gpu || task.vectors.data == nullptr);
}

}  // namespace batcheig::cuda
