// A matrix for each problem of a stack, as a caller would hand them over.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "batcheig/stack.hpp"
#include "tests/support/device_copy.hpp"
#include "tests/support/matrix.hpp"
#include "tests/support/scalar.hpp"

namespace batcheig::test {

/// Bytes in any kind of memory, with a copy on the host. They start as guard bytes, which read as a huge number, and
/// so does a margin before and after them.
class GuardedBytes {
 public:
  static constexpr std::byte guard{0xFE};

  /// The margin is also the distance from an aligned address.
  GuardedBytes(std::size_t size, std::size_t margin, Memory memory);

  /// What the solver is given.
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(home_.get() + margin_);
  }

  // These work on the host's copy.
  [[nodiscard]] std::span<std::byte> bytes() { return {&copy_[margin_], copy_.size() - 2 * margin_}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {&copy_[margin_], copy_.size() - 2 * margin_}; }
  [[nodiscard]] bool margins_are_intact() const;
  void clear();

  void upload();

  /// Returns whether anything had changed.
  bool download();

 private:
  std::size_t margin_;
  Memory memory_;
  std::vector<std::byte> copy_;
  std::shared_ptr<std::byte> home_;
};

enum class Spacing : std::uint8_t {
  dense,
  padded,       ///< With gaps after each line and each matrix.
  interleaved,  ///< As Fortran's h(:,k,:).
  shared,       ///< A stride of zero.
};

class StridedArray : public GuardedBytes {
 public:
  /// The rows and columns of one matrix.
  using Extent = std::pair<Index, Index>;

  StridedArray(const Scalar& scalar, Index count, Extent extent, Layout layout, Spacing spacing, Memory memory)
      : StridedArray(scalar, count, layout, steps_of(count, extent, layout, spacing), memory) {}

  template <class T>
  [[nodiscard]] StackView<T> view() const {
    return {data<T>(), steps_.ld, steps_.stride, layout_};
  }

  void set(Index k, Index i, Index j, Complex value);
  [[nodiscard]] Complex get(Index k, Index i, Index j) const;

  /// Whether there are only guard bytes outside the leading extent(k) of each matrix k.
  [[nodiscard]] bool is_untouched_outside(const std::function<Extent(Index)>& extent) const;

 private:
  struct Steps {
    Index ld;
    Index stride;
    Index entries;  ///< Of the whole array.
  };

  static Steps steps_of(Index count, Extent extent, Layout layout, Spacing spacing);
  StridedArray(const Scalar& scalar, Index count, Layout layout, Steps steps, Memory memory);
  [[nodiscard]] std::size_t offset(Index k, Index i, Index j) const;

  Scalar scalar_;
  Index count_;
  Layout layout_;
  Steps steps_;
};

}  // namespace batcheig::test
