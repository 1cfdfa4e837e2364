// potrf and hegst on a RegisterMatrix. Both work with B = M P M^H, M unit lower triangular and P the pivots, which
// keeps square roots off the path from one column to the next. L = M P^(1/2).
#pragma once

#include "kernels/common/workspace.cuh"
#include "kernels/on_chip/register_matrix.cuh"

namespace batcheig::kernels {

/// The factor in shared memory, indexed like the RegisterMatrix it came from.
template <class Matrix>
struct SharedFactor {
  using T = typename Matrix::Scalar;

  Real<T>* inverse_roots;  ///< Of the pivots.
  T* exchange;             ///< Two columns, written in turn so that a step needs one barrier.
  T* packed;               ///< Last column first, so that its size follows n.

  template <class Memory>
  BATCHEIG_HOST_DEVICE SharedFactor(Memory& memory, int n)
      : inverse_roots(memory.template take<Real<T>>(Matrix::order)),
        exchange(memory.template take<T>(2 * Matrix::order)),
        packed(memory.template take<T>(triangular(n))) {}

  /// Valid from index k on.
  [[nodiscard]] BATCHEIG_DEVICE T* column(int k) const { return packed + (triangular(Matrix::order - 1 - k) - k); }
};

/// Column k as a vector for subtract_outer_product: zero down to its diagonal, which lies in tile First.
template <int First, class T>
BATCHEIG_DEVICE auto below_diagonal(const T* column, int k) {
  return [=](int tile, int index) { return tile > First || index > k ? column[index] : T{}; };
}

/// Leaves M P in `factor`. Returns the order of the first leading minor that is not positive, or zero.
template <class Matrix>
BATCHEIG_DEVICE int eliminate(Matrix& b, int n, const SharedFactor<Matrix>& factor) {
  using T = typename Matrix::Scalar;
  const int offset = Matrix::order - n;
  int failed_minor = 0;
  static_for<0, Matrix::tiles>([&](auto tile) {
    constexpr int first = decltype(tile)::value;
    for (int k = greater(offset, first * Matrix::side); k < (first + 1) * Matrix::side && failed_minor == 0; ++k) {
      T* column = factor.column(k);
      b.template publish_column<first>(k, column);
      hw::sync_block();
      const Real<T> pivot = real(column[k]);
      if (!(pivot >= Limits<Real<T>>::smallest)) failed_minor = k - offset + 1;
      const Real<T> inverse = reciprocal(pivot);
      const auto x = below_diagonal<first>(column, k);
      b.template subtract_outer_product<first>(x, [&](int j, int index) { return x(j, index) * inverse; });
    }
  });
  return failed_minor;
}

/// After eliminate: writes L to `out`, and leaves M in `factor`. The block must meet before it reads that.
template <class Matrix, class T>
BATCHEIG_DEVICE void normalise_factor(int n, const SharedFactor<Matrix>& factor, View<T> out) {
  const int offset = Matrix::order - n;
  for (int k = hw::thread(); k < Matrix::order; k += Matrix::threads) {
    factor.inverse_roots[k] = k < offset ? 0 : inverse_root(real(factor.column(k)[k]));
  }
  hw::sync_block();
  for (int k = offset + Matrix::column(0); k < Matrix::order; k += Matrix::side) {
    const Real<T> scale = factor.inverse_roots[k];
    T* column = factor.column(k);
    for (int i = k + Matrix::row(0); i < Matrix::order; i += Matrix::side) {
      const T entry = column[i] * scale;
      out(i - offset, k - offset) = entry;
      column[i] = entry * scale;
    }
  }
}

/// With m the multipliers of step k and c column k of A, (I - m e_k^T) A (I - e_k m^H) = A - m u^H - u m^H for
/// u = c - m c_k / 2. As a true congruence, it is backward stable however ill-conditioned B is.
template <int First, class Matrix, class T>
BATCHEIG_DEVICE void apply_congruence(Matrix& a, int k, int offset, const T* multipliers, const T* c) {
  const auto m = below_diagonal<First>(multipliers, k);
  const Real<T> half_diagonal = real(c[k]) / 2;
  const auto u = [&](int tile, int index) { return c[index] - m(tile, index) * half_diagonal; };

  // Left of the pivot's tile m is zero, and only m u^H remains.
  BATCHEIG_UNROLL
  for (int j = 0; j < First; ++j) {
    if ((j + 1) * Matrix::side <= offset) continue;
    const T u_column = conj(c[Matrix::column(j)]);
    BATCHEIG_UNROLL
    for (int i = First; i < Matrix::tiles; ++i) subtract_product(a.entry[i][j], m(i, Matrix::row(i)), u_column);
  }
  a.template subtract_outer_product<First>(m, u);
  a.template subtract_outer_product<First>(u, m);
}

/// A = L^-1 A L^-H.
template <class Matrix>
BATCHEIG_DEVICE void reduce_to_standard(Matrix& a, int n, const SharedFactor<Matrix>& factor) {
  using T = typename Matrix::Scalar;
  const int offset = Matrix::order - n;
  static_for<0, Matrix::tiles>([&](auto tile) {
    constexpr int first = decltype(tile)::value;
    for (int k = greater(offset, first * Matrix::side); k < (first + 1) * Matrix::side; ++k) {
      T* column = factor.exchange + k % 2 * Matrix::order;
      a.template publish_column<first>(k, column);
      a.template publish_above_diagonal<first>(k, column);
      hw::sync_block();
      apply_congruence<first>(a, k, offset, factor.column(k), column);
    }
  });
  a.for_each([&](T& x, int i, int j) { x = x * (factor.inverse_roots[i] * factor.inverse_roots[j]); });
}

}  // namespace batcheig::kernels
