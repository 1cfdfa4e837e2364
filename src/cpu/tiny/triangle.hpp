// Triangular and Hermitian matrices in lanes, and the BLAS operations on their trailing parts.
#pragma once

#include "cpu/tiny/lanes.hpp"

namespace batcheig::cpu::tiny {

/// A view of packed columns, so that a whole solve stays in the first level of cache.
template <class E, class Order>
struct LowerTriangle {
  static LowerTriangle take(BumpAllocator& allocator, Order n) { return {allocator.take<E>(n * (n + 1) / 2), n}; }

  /// Entry (i, j), i >= j, is column(j)[i].
  [[nodiscard]] E* column(unsigned j) const { return entries + j * (2 * n - 1 - j) / 2; }
  [[nodiscard]] std::span<E> all() const { return {entries, column(n - 1) + n}; }

  E* entries;
  Order n;
};

/// Eigenvectors that go back to the caller's basis together, sharing the loads of each matrix.
template <class E>
struct Panel {
  static constexpr int width = is_complex<E> ? 2 : 4;
  E rows[tiny_limit][width];
};

/// y = A x, on the rows and columns from `first` on.
template <class E, class Order>
void hemv(int first, LowerTriangle<E, Order> a, const E* x, E* y) {
  for (int j = a.n - 1; j >= first; --j) {
    const E* const column = a.column(j);
    const E xj = x[j];
    E sum = xj * real(column[j]);
    for (int i = a.n - 1; i > j; --i) {
      const E entry = column[i];
      sum = multiply_add(conj(entry), x[i], sum);
      y[i] = multiply_add(entry, xj, y[i]);
    }
    y[j] = sum;
  }
}

/// A -= x y^H + y x^H, on the rows and columns from `first` on.
template <class E, class Order>
void her2(int first, const E* x, const E* y, LowerTriangle<E, Order> a) {
  for (int j = first; j < a.n; ++j) {
    E* const column = a.column(j);
    const E xj = -conj(x[j]);
    const E yj = -conj(y[j]);
    column[j] = from_real<E>(real(column[j]) + 2 * real(x[j] * yj));
    for (int i = j + 1; i < a.n; ++i) column[i] = multiply_add(y[i], xj, multiply_add(x[i], yj, column[i]));
  }
}

}  // namespace batcheig::cpu::tiny
