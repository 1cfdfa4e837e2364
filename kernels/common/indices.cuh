// Index arithmetic, and loops whose index is a compile-time constant, as arrays in registers need.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kernels/complex.hpp"
#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels {

inline constexpr int warp_size = 32;

BATCHEIG_DEVICE int lane() { return static_cast<int>(static_cast<unsigned>(hw::thread()) % warp_size); }
BATCHEIG_DEVICE int warp() { return static_cast<int>(static_cast<unsigned>(hw::thread()) / warp_size); }

BATCHEIG_HOST_DEVICE constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
BATCHEIG_HOST_DEVICE constexpr int round_up(int a, int multiple) { return ceil_div(a, multiple) * multiple; }

template <class Number>
BATCHEIG_HOST_DEVICE constexpr Number lesser(Number a, Number b) {
  return b < a ? b : a;
}
template <class Number>
BATCHEIG_HOST_DEVICE constexpr Number greater(Number a, Number b) {
  return a < b ? b : a;
}

/// The number of entries in a triangle of this order.
BATCHEIG_HOST_DEVICE constexpr int triangular(int order) { return order * (order + 1) / 2; }

struct TrianglePlace {
  int row;
  int column;
};

/// The place of entry `index` of a lower triangle stored by rows.
BATCHEIG_DEVICE TrianglePlace triangle_place(int index) {
  const auto square = static_cast<float>(2 * index + 1);
  int row = static_cast<int>(square * hw::rough_inverse_root(square));
  if (triangular(row) > index) --row;
  return {row, index - triangular(row)};
}

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

/// Calls body(Constant<i>) for i in [Begin, End).
template <int Begin, int End, class Body>
BATCHEIG_DEVICE void static_for(Body&& body) {
  if constexpr (Begin < End) {
    body(Constant<Begin>{});
    static_for<Begin + 1, End>(body);
  }
}

/// Calls body(Constant<index>) for an index in [Begin, End).
template <int Begin, int End, class Body>
BATCHEIG_DEVICE void static_switch(int index, Body&& body) {
  constexpr int middle = (Begin + End) / 2;
  if constexpr (End - Begin == 1) {
    body(Constant<Begin>{});
  } else if (index < middle) {
    static_switch<Begin, middle>(index, body);
  } else {
    static_switch<middle, End>(index, body);
  }
}

/// Consecutive entries, which are read and written up to 16 bytes at a time.
template <class T, int Count = 16 / sizeof(T)>
struct alignas(lesser<std::size_t>(16, Count * sizeof(T))) Pack {
  T entries[Count];

  BATCHEIG_DEVICE static Pack& at(T* first) { return *reinterpret_cast<Pack*>(first); }
};

/// A matrix with any strides, negative ones too.
template <class T>
struct View {
  T* data;
  int row_step;
  int column_step;

  BATCHEIG_DEVICE T& operator()(int row, int column) const { return *address(row, column); }
  [[nodiscard]] BATCHEIG_DEVICE T* address(int row, int column) const {
    return data + (row * row_step + column * column_step);
  }
  [[nodiscard]] BATCHEIG_DEVICE View from(int row, int column) const {
    return {address(row, column), row_step, column_step};
  }
  [[nodiscard]] BATCHEIG_DEVICE View transposed() const { return {data, column_step, row_step}; }
  /// The first `rows` rows, last one first.
  [[nodiscard]] BATCHEIG_DEVICE View upside_down(int rows) const {
    return {address(rows - 1, 0), -row_step, column_step};
  }
};

template <class T>
BATCHEIG_HOST_DEVICE View<T> column_major(T* data, int ld) {
  return {data, 1, ld};
}

}  // namespace batcheig::kernels
