// Columns of a matrix, packed for products from the left (Goto and van de Geijn; the terms are those of BLIS).
//
// The BLAS packs both operands of every call. trsm and unmtr apply a long sequence of products to the same columns, so
// they pack those once, and keep them packed until the end.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include "cpu/linalg/pack.hpp"
#include "cpu/linalg/strided.hpp"

namespace batcheig::cpu {

/// Two of the processor's vectors: two packs of real entries, or one of complex ones.
template <class T, int Bytes>
class MicropanelRow {
  using Part = Pack<T, Bytes>;
  static constexpr int part_count = core::is_complex<T> ? 1 : 2;

 public:
  static constexpr int width = part_count * Part::lanes;

  [[nodiscard]] T get(unsigned j) const { return parts_[j / Part::lanes].get(j % Part::lanes); }
  void set(unsigned j, T value) { parts_[j / Part::lanes].set(j % Part::lanes, value); }

  /// Adds x s.
  [[gnu::always_inline]] void add(const MicropanelRow& x, const T& s) {
#pragma GCC unroll 2
    for (int p = 0; p < part_count; ++p) parts_[p].add(x.parts_[p], s);
  }

  [[gnu::always_inline]] void operator-=(const MicropanelRow& x) {
#pragma GCC unroll 2
    for (int p = 0; p < part_count; ++p) parts_[p] -= x.parts_[p];
  }

  /// Into the second cache.
  [[gnu::always_inline]] void prefetch() const {
    const auto* const bytes = reinterpret_cast<const std::byte*>(parts_);
    for (std::size_t line = 0; line < sizeof(parts_); line += 64) __builtin_prefetch(bytes + line, 0, 2);
  }

 private:
  Part parts_[part_count];
};

/// The most columns that a micropanel has, in any type and on any processor. Every width divides it.
inline constexpr int widest_micropanel = MicropanelRow<float, 64>::width;

/// Refers to `count` micropanels. Each holds `width` columns, row by row.
template <class T, int Bytes>
struct Micropanels {
  using Row = MicropanelRow<T, Bytes>;
  static constexpr int width = Row::width;

  Row* data;
  int rows;
  int count;
  Index stride = rows;

  /// In `work`, which has the alignment of a workspace.
  static Micropanels over(T* work, int rows, int columns) {
    return {reinterpret_cast<Row*>(work), rows, (columns + width - 1) / width};
  }

  Row* operator[](int p) const { return data + p * stride; }

  [[nodiscard]] Micropanels part(int top, int height) const { return {data + top, height, count, stride}; }

  void clear() const {
    for (int p = 0; p < count; ++p) std::uninitialized_fill_n((*this)[p], rows, Row{});
  }

  /// The columns that x lacks become zero.
  void load(Strided<T> x) const {
    if (x.columns % width != 0) std::uninitialized_fill_n((*this)[count - 1], rows, Row{});
    for_each_entry(x, [](Row& row, int j, const T& entry) { row.set(j, entry); });
  }

  void store(Strided<T> x) const {
    for_each_entry(x, [](const Row& row, int j, T& entry) { entry = row.get(j); });
  }

 private:
  template <class Function>
  void for_each_entry(Strided<T> x, Function function) const {
    // Few enough rows to stay in the nearest cache while each of their columns is visited.
    constexpr int band = 64;
    for (int p = 0; p < count; ++p) {
      const int columns = std::min(width, x.columns - p * width);
      if (columns == width && !x.has_contiguous_columns()) {
        for (int i = 0; i < rows; ++i) {
#pragma GCC unroll 32
          for (int j = 0; j < width; ++j) function((*this)[p][i], j, x.stored(i, p * width + j));
        }
        continue;
      }
      for (int top = 0; top < rows; top += band) {
        const int bottom = std::min(top + band, rows);
        for (int j = 0; j < columns; ++j) {
#pragma GCC unroll 4
          for (int i = top; i < bottom; ++i) function((*this)[p][i], j, x.stored(i, p * width + j));
        }
      }
    }
  }
};

}  // namespace batcheig::cpu
