// Products with, and updates of, the leading block of a packed Hermitian matrix. Each lane does its own rows.
#pragma once

#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// Gives this lane's rows of y = A x, for a block of order n. `largest` bounds n and is the same throughout the warp.
template <class Class, class T>
BATCHEIG_DEVICE void multiply(Packed<Class, T> a, int n, int largest, Interleaved<Class, T> x, T (&y)[Class::slices]) {
  BATCHEIG_UNROLL
  for (T& sum : y) sum = {};
  static_switch<0, Class::slices>((largest - 1) / Class::lanes, [&](auto last_slice) {
    BATCHEIG_UNROLL_BY(2)
    for (int j = 0; j < n; ++j) {
      const T x_j = x[j];
      BATCHEIG_UNROLL
      for (int slice = 0; slice <= decltype(last_slice)::value; ++slice) {
        const int i = lesser(Class::row(slice), n - 1);
        const T stored = a.entries[greater(triangular(j) + i, triangular(i) + j)];  // (i, j) or (j, i).
        add_product(y[slice], i > j ? conj(stored) : stored, x_j);
      }
    }
  });
}

/// A -= x y^H, which must be Hermitian, or with Rank 2, A -= x y^H + y x^H.
template <int Rank, class Class, class T>
BATCHEIG_DEVICE void update(Packed<Class, T> a, int n, Interleaved<Class, T> x, Interleaved<Class, T> y) {
  T x_rows[Class::slices] = {};
  T y_rows[Class::slices] = {};
  Class::for_each_row(n, [&](int slice, int i) {
    x_rows[slice] = x[i];
    y_rows[slice] = y[i];
  });
  static_for<0, Class::slices>([&](auto diagonal_slice) {
    constexpr int last = decltype(diagonal_slice)::value;
    BATCHEIG_UNROLL_BY(1)
    for (int j = last * Class::lanes; j < lesser(n, (last + 1) * Class::lanes); ++j) {
      const T x_j = conj(x[j]);
      const T y_j = conj(y[j]);
      const bool has_last = Class::row(last) <= j;
      T entries[last + 1];
      BATCHEIG_UNROLL
      for (int slice = 0; slice <= last; ++slice) {
        entries[slice] = slice < last || has_last ? a(Class::row(slice), j) : T{};
        subtract_product(entries[slice], x_rows[slice], y_j);
        if constexpr (Rank == 2) subtract_product(entries[slice], y_rows[slice], x_j);
      }
      if (Class::row(last) == j) entries[last] = from_real<T>(real(entries[last]));
      BATCHEIG_UNROLL
      for (int slice = 0; slice <= last; ++slice) {
        if (slice < last || has_last) a(Class::row(slice), j) = entries[slice];
      }
    }
  });
}

}  // namespace batcheig::kernels::tiny
