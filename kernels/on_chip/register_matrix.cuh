// A Hermitian matrix that lives in the registers of one block.
#pragma once

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"

namespace batcheig::kernels {

/// The lower triangle, cut into tiles of Side x Side of which each thread holds one entry. So all threads stay
/// equally busy while a factorisation shrinks the matrix. A matrix of order n takes the last n rows and columns.
/// Entries above the diagonal of the diagonal tiles are finite and meaningless.
template <class T, int Side, int Tiles>
struct RegisterMatrix {
  using Scalar = T;
  static constexpr int side = Side;
  static constexpr int tiles = Tiles;
  static constexpr int order = Side * Tiles;
  static constexpr int threads = Side * Side;

  T entry[Tiles][Tiles];  // Indexed by constants only, so the upper half takes no registers.

  BATCHEIG_DEVICE static int row(int tile) { return tile * Side + hw::thread() % Side; }
  BATCHEIG_DEVICE static int column(int tile) { return tile * Side + hw::thread() / Side; }

  /// Calls visit(entry, row, column).
  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) {
    BATCHEIG_UNROLL
    for (int j = 0; j < Tiles; ++j) {
      BATCHEIG_UNROLL
      for (int i = j; i < Tiles; ++i) visit(entry[i][j], row(i), column(j));
    }
  }

  /// Takes read(row, column), row >= column, of a matrix of order n.
  template <class Read>
  BATCHEIG_DEVICE void load(int n, Read read) {
    const int offset = order - n;
    for_each([&](T& x, int i, int j) { x = j >= offset && i >= j ? read(i - offset, j - offset) : T{}; });
  }

  /// Copies column k, which lies in tile First, from its diagonal down to to[k], to[k + 1] and so on.
  template <int First>
  BATCHEIG_DEVICE void publish_column(int k, T* to) const {
    if (column(First) != k) return;
    const T top = entry[First][First];
    if (row(First) >= k) to[row(First)] = row(First) == k ? from_real<T>(real(top)) : top;
    BATCHEIG_UNROLL
    for (int i = First + 1; i < Tiles; ++i) to[row(i)] = entry[i][First];
  }

  /// Copies the rest of column k, which is stored as the conjugate of row k.
  template <int First>
  BATCHEIG_DEVICE void publish_above_diagonal(int k, T* to) const {
    if (row(First) != k) return;
    BATCHEIG_UNROLL
    for (int j = 0; j <= First; ++j) {
      if (j < First || column(j) < k) to[column(j)] = conj(entry[First][j]);
    }
  }

  /// A -= x y^H on the tiles from First on. The vectors are functions of (tile, index).
  template <int First, class X, class Y>
  BATCHEIG_DEVICE void subtract_outer_product(X x, Y y) {
    T x_rows[Tiles];
    BATCHEIG_UNROLL
    for (int i = First; i < Tiles; ++i) x_rows[i] = x(i, row(i));
    BATCHEIG_UNROLL
    for (int j = First; j < Tiles; ++j) {
      const T y_column = conj(y(j, column(j)));
      BATCHEIG_UNROLL
      for (int i = j; i < Tiles; ++i) subtract_product(entry[i][j], x_rows[i], y_column);
    }
  }
};

}  // namespace batcheig::kernels
