// A stack's arrays as they lie in memory: lines of adjacent entries, which are columns unless the array is transposed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/scalar.hpp"
#include "core/stack.hpp"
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
  std::size_t arrays = 1;  ///< Of a stack. All that follows is about the first, unless it says otherwise.
  std::size_t stride = 0;  ///< In bytes.

  [[nodiscard]] std::size_t line_bytes() const { return length * entry_bytes; }
  [[nodiscard]] std::size_t pitch() const { return ld * entry_bytes; }
  [[nodiscard]] Byte* line(std::size_t j) const { return data + j * pitch(); }

  /// Of the last array.
  [[nodiscard]] Byte* last_byte() const { return line(count - 1) + (arrays - 1) * stride + line_bytes() - 1; }

  [[nodiscard]] Lines array(std::size_t k) const {
    return {data + k * stride, count, length, ld, entry_bytes, part, location, pinned};
  }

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

/// The problems of a stack that share an input have one array between them.
inline Lines<const std::byte> input_lines(const core::HermitianInput& input, int n, core::ScalarSize size,
                                          std::size_t problems = 1) {
  return {.data = static_cast<const std::byte*>(input.data),
          .count = static_cast<std::size_t>(n),
          .length = static_cast<std::size_t>(n),
          .ld = static_cast<std::size_t>(input.ld),
          .entry_bytes = size.entry,
          .part = input.transposed ? Part::up_to_diagonal : Part::from_diagonal,
          .location = input.location,
          .pinned = input.pinned,
          .arrays = input.stride == 0 ? 1 : problems,
          .stride = static_cast<std::size_t>(input.stride)};
}

inline Lines<std::byte> value_lines(const core::Stack& stack, core::ScalarSize size) {
  const auto pairs = static_cast<std::size_t>(stack.pairs);
  return {.data = static_cast<std::byte*>(stack.values.data),
          .count = 1,
          .length = pairs,
          .ld = pairs,
          .entry_bytes = size.real,
          .location = stack.values.location,
          .pinned = stack.values.pinned,
          .arrays = stack.count,
          .stride = static_cast<std::size_t>(stack.values.stride)};
}

inline Lines<std::byte> vector_lines(const core::Stack& stack, core::ScalarSize size) {
  return {.data = static_cast<std::byte*>(stack.vectors.data),
          .count = static_cast<std::size_t>(stack.vectors.transposed ? stack.n : stack.pairs),
          .length = static_cast<std::size_t>(stack.vectors.transposed ? stack.pairs : stack.n),
          .ld = static_cast<std::size_t>(stack.vectors.ld),
          .entry_bytes = size.entry,
          .location = stack.vectors.location,
          .pinned = stack.vectors.pinned,
          .arrays = stack.count,
          .stride = static_cast<std::size_t>(stack.vectors.stride)};
}

/// Of a copy by the copy engine.
inline constexpr std::size_t largest_pitch = std::numeric_limits<std::int32_t>::max();

/// The same bytes in as few arrays and lines as the gaps between them allow.
template <class Byte>
Lines<Byte> joined(Lines<Byte> lines) {
  if (lines.part != Part::all) return lines;
  const auto join_lines = [&] {
    if (lines.count > 1 && lines.ld != lines.length) return;
    lines.length *= std::exchange(lines.count, 1);
    lines.ld = lines.length;
  };
  join_lines();
  if (lines.arrays == 1 || lines.stride < lines.line_bytes() || lines.stride > largest_pitch) return lines;
  if (lines.count == 1) lines.ld = lines.stride / lines.entry_bytes;
  if (lines.stride != lines.count * lines.pitch()) return lines;
  lines.count *= std::exchange(lines.arrays, 1);
  join_lines();
  return lines;
}

/// A or B of a stack, as it is brought to a GPU. The lines of a small triangle are too short to be worth picking out.
inline Lines<const std::byte> staged_lines(const core::HermitianInput& input, const core::Stack& stack,
                                           core::ScalarSize size) {
  Lines<const std::byte> lines = input_lines(input, stack.n, size, stack.count);
  if (stack.n <= kernels::tuning::largest_order_staged_whole) lines.part = Part::all;
  return lines;
}

/// How the kernels on a GPU get at an array.
enum class Access : std::uint8_t {
  in_place,
  packed,  ///< The host's threads pack its part, with those of its neighbours, into pinned memory.
  copied,  ///< The copy engine moves whole lines, from pinned memory or another GPU.
};

template <class Byte>
Access access_from(core::Location gpu, const Lines<Byte>& array) {
  if (array.data == nullptr || array.location == gpu) return Access::in_place;
  if (array.location != core::on_host) return Access::copied;
  if (!array.pinned) return Access::packed;
  const Lines<Byte> copy = joined(array);
  const bool worth_a_copy =
      copy.whole_bytes() >= kernels::tuning::least_pinned_copy_bytes &&
      (copy.count == array.count || copy.line_bytes() >= kernels::tuning::least_copied_line_bytes);
  return worth_a_copy && (copy.count == 1 || copy.pitch() <= largest_pitch) ? Access::copied : Access::packed;
}

/// Of one problem's array on the GPU.
template <class Byte>
std::size_t staged_bytes(Access access, const Lines<Byte>& array) {
  return access == Access::in_place ? 0 : access == Access::packed ? array.packed_bytes() : array.whole_bytes();
}

/// The usual case, which is worth a short cut.
inline bool is_all_in_place(const core::Stack& stack, core::Location gpu) {
  const auto in_place = [gpu](const auto& array) { return array.location == gpu || array.data == nullptr; };
  return in_place(stack.a) && in_place(stack.b) && in_place(stack.values) && in_place(stack.vectors);
}

}  // namespace batcheig::cuda
