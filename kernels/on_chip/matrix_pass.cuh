// The pass of the on-chip hetrd over its registers: A -= v w^H + w v^H, and then A x and A e_k.
#pragma once

#include "kernels/on_chip/householder_vectors.cuh"
#include "kernels/on_chip/register_matrix.cuh"

namespace batcheig::kernels {

/// A -= v w^H + w v^H on the Fragments of one row.
template <class T>
struct RankTwoUpdate {
  const T* v;
  const T* w;
  T v_row;
  T w_row;

  BATCHEIG_DEVICE static RankTwoUpdate of_row(const T* v, const T* w, int row) { return {v, w, v[row], w[row]}; }

  struct Columns {
    T v[2];
    T w[2];
  };

  [[nodiscard]] BATCHEIG_DEVICE Columns columns(int left) const {
    const int j = left + Fragment<T>::column(0);
    return {{v[j], v[j + 1]}, {w[j], w[j + 1]}};
  }

  BATCHEIG_DEVICE void apply(Fragment<T>& a, const Columns& of) const {
    BATCHEIG_UNROLL
    for (int i = 0; i < 2; ++i) {
      subtract_product(a.entries[i], v_row, conj(of.w[i]));
      subtract_product(a.entries[i], w_row, conj(of.v[i]));
    }
  }
};

/// In complex double it is a real product of depth four, which is one instruction of the tensor cores.
template <>
struct RankTwoUpdate<Complex<double>> {
  using T = Complex<double>;

  const double* right;
  double left[2];

  BATCHEIG_DEVICE static RankTwoUpdate of_row(const T* v, const T* w, int row) {
    const bool takes_v = lane() % 4 < 2;
    const int part = lane() % 2;
    const T x = (takes_v ? v : w)[row];
    const auto* parts = reinterpret_cast<const double*>((takes_v ? w : v) + Fragment<T>::row());
    return {parts + part, {negated(part == 0 ? x.re : x.im), part == 0 ? negated(x.im) : x.re}};
  }

  [[nodiscard]] BATCHEIG_DEVICE double columns(int first) const { return right[2 * first]; }

  BATCHEIG_DEVICE void apply(Fragment<T>& a, double of) const {
    auto& [a0, a1] = a.entries;
    hw::mma_16x8x4(a0.re, a1.re, a0.im, a1.im, left, of);
  }
};

/// A warp's part of the pass. Column k lies in its Fragments number First, and its rows before number Top are done.
template <int First, int Top, class Matrix>
BATCHEIG_DEVICE void update_and_multiply(Matrix& a, int k, const HouseholderVectors<Matrix>& shared) {
  using T = typename Matrix::Scalar;
  constexpr int sums_per_row = Matrix::rows - Top > 1 ? 1 : 2;  // So that each product need not wait for the last.
  const auto for_each_row = [](auto visit) {
    BATCHEIG_UNROLL
    for (int r = Top; r < Matrix::rows; ++r) visit(r);
  };
  RankTwoUpdate<T> updates[Matrix::rows];
  T sums[Matrix::rows][sums_per_row] = {};
  for_each_row([&](int r) { updates[r] = RankTwoUpdate<T>::of_row(shared.v, shared.w, a.row(r)); });
  BATCHEIG_UNROLL
  for (int j = First; j < Matrix::tiles; ++j) {
    const auto columns = updates[Top].columns(j * fragment_order);
    const T x[] = {shared.x[a.column(j, 0)], shared.x[a.column(j, 1)]};
    for_each_row([&](int r) {
      Fragment<T> fragment = a.get(r, j);
      updates[r].apply(fragment, columns);
      a.set(r, j, fragment);
      add_product(sums[r][0], fragment.entries[0], x[0]);
      add_product(sums[r][sums_per_row - 1], fragment.entries[1], x[1]);
    });
  }
  for_each_row([&](int r) {
    const T sum = sum_over_row(sum_of_slots<sums_per_row>(sums[r]));
    const Fragment<T> first = a.get(r, First);
    if (a.column(First, k & 1) == k) shared.column[a.row(r)] = (k & 1) == 0 ? first.entries[0] : first.entries[1];
    if (lane() % lanes_per_row == 0) shared.product[a.row(r)] = sum;
  });
}

/// For a column k in [Begin, End). Rows and columns of Fragments that are done are left out.
template <int Begin, int End, class Matrix>
BATCHEIG_DEVICE void pass_over_matrix(Matrix& a, int k, const HouseholderVectors<Matrix>& shared) {
  if ((Matrix::tiles - Matrix::warps + warp() + 1) * fragment_order <= k) return;
  static_switch<Begin / fragment_order, End / fragment_order>(k / fragment_order, [&](auto tile) {
    constexpr int first = decltype(tile)::value;
    constexpr int top = first / Matrix::warps;
    if constexpr (first % Matrix::warps > 0 && top + 1 < Matrix::rows) {
      if (warp() < first % Matrix::warps) return update_and_multiply<first, top + 1>(a, k, shared);
    }
    update_and_multiply<first, top>(a, k, shared);
  });
}

}  // namespace batcheig::kernels
