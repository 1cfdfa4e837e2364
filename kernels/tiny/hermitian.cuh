// Products with, and updates of, the leading block of a packed Hermitian matrix. Each lane does its own rows.
#pragma once

#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// y += A(:, j) x_j in the first Slices slices, for a column whose diagonal entry lies in slice `diagonal`. Rows past
/// the block's order n repeat its last one.
template <int Slices, class Class, class T>
BATCHEIG_DEVICE void add_column(Packed<Class, T> a, int n, int j, int diagonal, T x_j, Rows<Class, T>& y) {
  BATCHEIG_UNROLL
  for (int slice = 0; slice < Slices; ++slice) {
    const int i = slice < Slices - 1 ? Class::row(slice) : lesser(Class::row(slice), n - 1);
    const bool mirrored = slice == diagonal ? i > j : slice > diagonal;
    const T stored = *(mirrored ? &a(j, i) : &a(i, j));
    add_product(y.entry[slice], mirrored ? conj(stored) : stored, x_j);
  }
}

/// A x, for a block of order n.
template <class Class, class T>
BATCHEIG_DEVICE Rows<Class, T> multiply(Packed<Class, T> a, int n, Interleaved<Class, T> x) {
  Rows<Class, T> y;
  if (n == 0) return y;
  static_switch<0, Class::slices>((n - 1) / Class::lanes, [&](auto last_slice) {
    constexpr int last = decltype(last_slice)::value;
    constexpr int whole_columns = last * Class::lanes + 1;
    BATCHEIG_UNROLL
    for (int j = 0; j < whole_columns; ++j) add_column<last + 1>(a, n, j, j / Class::lanes, x[j], y);
    if constexpr (Class::lanes > 1) {
      BATCHEIG_UNROLL_BY((Class::lanes > 4 ? 4 : 1))
      for (int j = whole_columns; j < n; ++j) add_column<last + 1>(a, n, j, last, x[j], y);
    }
  });
  return y;
}

/// A vector that each lane can read anywhere, along with this lane's rows of it.
template <class Class, class T>
struct SharedVector {
  Interleaved<Class, T> all;
  Rows<Class, T> rows;
};

/// Updates columns First and First + 1, if they lie in the block. Its order n is below that of the whole matrix, so
/// both can be read.
template <int Rank, int First, class Class, class T>
BATCHEIG_DEVICE void update_two_columns(Packed<Class, T> a, int n, const SharedVector<Class, T>& x,
                                        const SharedVector<Class, T>& y) {
  Rows<Class, T> columns[2];
  BATCHEIG_UNROLL
  for (int j = First; j < First + 2; ++j) {
    Rows<Class, T>& column = columns[j - First];
    const T x_j = conj(x.all[j]);
    const T y_j = conj(y.all[j]);
    column = Rows<Class, T>::load(a.column(j), j + 1);
    BATCHEIG_UNROLL
    for (int slice = 0; slice <= j / Class::lanes; ++slice) {
      subtract_product(column.entry[slice], x.rows[slice], y_j);
      if constexpr (Rank == 2) subtract_product(column.entry[slice], y.rows[slice], x_j);
    }
    T& lowest = column.entry[j / Class::lanes];
    if (Class::row(j / Class::lanes) == j) lowest = from_real<T>(real(lowest));
  }
  columns[0].store(a.column(First), First + 1);
  if (First + 1 < n) columns[1].store(a.column(First + 1), First + 2);
}

/// A -= x y^H, which must be Hermitian, or with Rank 2, A -= x y^H + y x^H.
template <int Rank, int First = 0, class Class, class T>
BATCHEIG_DEVICE void update(Packed<Class, T> a, int n, const SharedVector<Class, T>& x,
                            const SharedVector<Class, T>& y) {
  if constexpr (First + 1 < Class::order) {
    if (First >= n) return;
    update_two_columns<Rank, First>(a, n, x, y);
    update<Rank, First + 2>(a, n, x, y);
  }
}

}  // namespace batcheig::kernels::tiny
