// Products and substitutions whose right operand and result are micropanels.
//
// A block of the left operand is packed into the second cache, as slivers of `height` rows. A sliver times a micropanel
// is a tile, which is summed in registers.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>

#include "cpu/linalg/micropanel.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// Holds the packed block, and so takes 144 KB of stack.
template <class T, int Bytes>
class LeftOperand {
 public:
  using Panels = Micropanels<T, Bytes>;

  /// A tile takes three quarters of the registers, of which AVX-512 has twice as many.
  static constexpr int height = Bytes == 64 ? 12 : 6;

  /// c -= a b.
  void subtract_product(Strided<T> a, Panels b, Panels c) {
    const int depth = even_share(a.columns, most_depth);
    for (int left = 0; left < a.columns; left += depth) {
      const int columns = std::min(depth, a.columns - left);
      const int most_rows = capacity / columns / height * height;
      for (int top = 0; top < a.rows; top += most_rows) {
        const int rows = std::min(most_rows, a.rows - top);
        pack(a.part(top, left, rows, columns));
        run_with_vectors<Bytes, Product>(entries(), b.part(left, columns), c.part(top, rows));
      }
    }
  }

  /// x = L^-1 x, where L is the lower triangle of `l`.
  void substitute(Strided<T> l, Panels x) {
    for (int top = 0; top < l.rows; top += diagonal_order) {
      const int rows = std::min(diagonal_order, l.rows - top);
      if (top > 0) subtract_product(l.part(top, 0, rows, top), x.part(0, top), x.part(top, rows));
      pack_triangle(l.part(top, top, rows, rows));
      run_with_vectors<Bytes, Substitution>(entries(), x.part(top, rows));
    }
  }

 private:
  using Row = typename Panels::Row;
  using Tile = std::array<Row, height>;

  static constexpr int capacity = (144 << 10) / sizeof(T);

  /// This many rows of a micropanel fill about half of the nearest cache.
  static constexpr int most_depth = core::is_complex<T> || Bytes == 64 ? 128 : 256;

  /// Of the blocks on the diagonal of L. The rows beside one fill the packed block.
  static constexpr int diagonal_order = std::min(capacity / most_depth / height * height, 96);

  /// The size of the fewest equal pieces of at most `most`.
  static int even_share(int whole, int most) {
    const int pieces = std::max((whole + most - 1) / most, 1);
    return (whole + pieces - 1) / pieces;
  }

  T* entries() { return reinterpret_cast<T*>(bytes_); }

  static T entry(const Strided<T>& a, Index i, Index j) {
    return a.conjugated ? conjugate(a.stored(i, j)) : a.stored(i, j);
  }

  /// Each sliver holds its columns one after another. The last is filled up with zeros.
  void pack(Strided<T> a) {
    if constexpr (core::is_complex<T>) {
      if (a.conjugated) return pack(a, [](T x) { return conjugate(x); });
    }
    pack(a, [](T x) { return x; });
  }

  template <class Transform>
  void pack(Strided<T> a, Transform transform) {
    T* const to = entries();
    const int whole = a.rows / height * height;
    const auto copy = [&](Index top, Index k) {
#pragma GCC unroll 12
      for (int r = 0; r < height; ++r) to[top * a.columns + k * height + r] = transform(a.stored(top + r, k));
    };
    if (a.has_contiguous_columns()) {
      for (int k = 0; k < a.columns; ++k) {
        for (int top = 0; top < whole; top += height) copy(top, k);
      }
    } else {
      for (int top = 0; top < whole; top += height) {
        for (int k = 0; k < a.columns; ++k) copy(top, k);
      }
    }
    for (int k = 0; k < a.columns && whole < a.rows; ++k) {
      for (int r = 0; r < height; ++r) {
        to[whole * a.columns + k * height + r] = whole + r < a.rows ? transform(a.stored(whole + r, k)) : T{};
      }
    }
  }

  /// Each sliver ends with its square on the diagonal, whose own diagonal is inverted.
  void pack_triangle(Strided<T> l) {
    T* to = entries();
    for (int top = 0; top < l.rows; top += height) {
      const int rows = std::min(height, l.rows - top);
      for (int k = 0; k < top; ++k, to += height) {
#pragma GCC unroll 12
        for (int r = 0; r < height; ++r) to[r] = entry(l, top + std::min(r, rows - 1), k);
      }
      for (int k = 0; k < rows; ++k, to += height) {
        to[k] = reciprocal(entry(l, top + k, top + k));
        for (int r = k + 1; r < height; ++r) to[r] = r < rows ? entry(l, top + r, top + k) : T{};
      }
    }
  }

  static T reciprocal(T x) { return std::imag(x) == 0 ? 1 / std::real(x) : conjugate(x) / std::norm(x); }

  /// Meanwhile fetches as many rows from `next`.
  [[gnu::always_inline]] static void add_products(Tile& sums, const T* sliver, const Row* b, const Row* next,
                                                  int depth) {
#pragma GCC unroll 2
    for (int k = 0; k < depth; ++k, sliver += height) {
      const Row row = b[k];
      next[k].prefetch();
#pragma GCC unroll 12
      for (int r = 0; r < height; ++r) sums[r].add(row, sliver[r]);
    }
  }

  struct Product {
    [[gnu::always_inline]] static void run(const T* block, Panels b, Panels c) {
      for (int p = 0; p < c.count; ++p) {
        for (int top = 0; top < c.rows; top += height) {
          Row* const result = c[p] + top;
          for (int r = 0; r < std::min(height, c.rows - top); ++r) result[r].prefetch();
          Tile sums;
          add_products(sums, block + top * b.rows, b[p], b[std::min(p + 1, c.count - 1)], b.rows);
#pragma GCC unroll 12
          for (int r = 0; r < height; ++r) {
            if (top + r < c.rows) result[r] -= sums[r];
          }
        }
      }
    }
  };

  struct Substitution {
    [[gnu::always_inline]] static void run(const T* triangle, Panels x) {
      for (int p = 0; p < x.count; ++p) {
        const T* sliver = triangle;
        for (int top = 0; top < x.rows; top += height, sliver += top * height) {
          Tile sums;
          add_products(sums, sliver, x[p], x[std::min(p + 1, x.count - 1)], top);
          solve_tile(sums, sliver + top * height, x[p] + top, x.rows - top);
        }
      }
    }

    [[gnu::always_inline]] static void solve_tile(Tile& sums, const T* square, Row* x, int rows) {
#pragma GCC unroll 12
      for (int k = 0; k < height; ++k) {
        if (k == rows) return;
        Row rest = x[k];
        rest -= sums[k];
        Row solved;
        solved.add(rest, square[k * height + k]);
        x[k] = solved;
#pragma GCC unroll 12
        for (int r = k + 1; r < height; ++r) sums[r].add(solved, square[k * height + r]);
      }
    }
  };

  alignas(64) std::byte bytes_[capacity * sizeof(T)];
};

}  // namespace batcheig::cpu
