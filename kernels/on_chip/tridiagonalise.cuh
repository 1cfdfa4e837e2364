// hetrd on a RegisterMatrix, with three barriers a column.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/hetrd/reflector.cuh"
#include "kernels/on_chip/register_matrix.cuh"

namespace batcheig::kernels {

template <class Matrix>
struct HouseholderVectors {
  using T = typename Matrix::Scalar;
  static constexpr int order = Matrix::order;
  static constexpr int terms = 2 * Matrix::side;  ///< A row of y has one from each thread of that row and that column.
  static constexpr int term_stride = order + 1;   ///< Odd, against bank conflicts.

  T* reflectors;  ///< Those of two columns in turn.
  T* w;           ///< Completes the update by the previous reflector.
  T* y;           ///< A v.
  T* next_column;
  T* terms_of_y;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit HouseholderVectors(Memory& memory)
      : reflectors(memory.template take<T>(2 * order)),
        w(memory.template take<T>(order)),
        y(memory.template take<T>(order)),
        next_column(memory.template take<T>(order)),
        terms_of_y(memory.template take<T>(terms * term_stride)) {}

  [[nodiscard]] BATCHEIG_DEVICE T* v(int column) const { return reflectors + (column & 1) * order; }
};

/// Writes this thread's terms of A v. With S the stored triangle and its diagonal halved, A = S + S^H.
template <int First, class Matrix, class T>
BATCHEIG_DEVICE void multiply_hermitian(const Matrix& a, const T* v, const HouseholderVectors<Matrix>& shared) {
  const int below = Matrix::row(0) - Matrix::column(0);
  const Real<T> diagonal_weight = below == 0 ? Real<T>(0.5) : Real<T>(below > 0);
  T* row_terms = shared.terms_of_y + Matrix::column(0) * shared.term_stride;
  T* column_terms = shared.terms_of_y + (Matrix::side + Matrix::row(0)) * shared.term_stride;

  T v_rows[Matrix::tiles];
  T row_sums[Matrix::tiles] = {};
  BATCHEIG_UNROLL
  for (int i = First; i < Matrix::tiles; ++i) v_rows[i] = v[Matrix::row(i)];
  BATCHEIG_UNROLL
  for (int j = First; j < Matrix::tiles; ++j) {
    const T v_column = v[Matrix::column(j)];
    T column_sum{};
    BATCHEIG_UNROLL
    for (int i = j; i < Matrix::tiles; ++i) {
      const T entry = i == j ? a.entry[i][j] * diagonal_weight : a.entry[i][j];
      add_product(row_sums[i], entry, v_column);
      add_product(column_sum, conj(entry), v_rows[i]);
    }
    column_terms[Matrix::column(j)] = column_sum;
    row_terms[Matrix::row(j)] = row_sums[j];
  }
}

/// Adds up y from row `first_row` on, with as many lanes to a row as the block has.
template <class Matrix>
BATCHEIG_DEVICE void sum_terms(int first_row, const HouseholderVectors<Matrix>& shared) {
  using T = typename Matrix::Scalar;
  constexpr int lanes = Matrix::threads >= 4 * Matrix::order ? 4 : Matrix::threads >= 2 * Matrix::order ? 2 : 1;
  constexpr int rows_per_warp = warp_size / lanes;
  const int top = warp() * rows_per_warp;
  if (top + rows_per_warp <= first_row || top >= Matrix::order) return;

  const int row = top + lane() % rows_per_warp;
  const int part = lane() / rows_per_warp;
  T sums[2] = {};
  if (row >= first_row) {
    BATCHEIG_UNROLL
    for (int t = 0; t < shared.terms / lanes; ++t) {
      sums[t % 2] = sums[t % 2] + shared.terms_of_y[(t * lanes + part) * shared.term_stride + row];
    }
  }
  const T sum = sum_over_lanes<lanes, rows_per_warp>(sums[0] + sums[1]);
  if (part == 0) shared.y[row] = sum;
}

/// One warp finishes w for reflector k - 1, brings column k up to date with it, and forms reflector k, whose tau it
/// returns.
template <class Matrix, class T>
BATCHEIG_DEVICE T form_reflector(int k, int offset, T previous_tau, const HouseholderVectors<Matrix>& shared,
                                 const Reduction<T>& out) {
  constexpr int slices = ceil_div(Matrix::order, warp_size);
  const auto for_each_row = [](auto visit) {
    BATCHEIG_UNROLL
    for (int s = 0; s < slices; ++s) visit(s, s * warp_size + lane());
  };
  T v[slices];
  T y[slices];
  T x[slices];
  Real<T> v_dot_y = 0;
  for_each_row([&](int s, int row) {
    v[s] = shared.v(k - 1)[row];
    y[s] = row >= k ? shared.y[row] : T{};
    x[s] = row > k ? shared.next_column[row] : T{};
    v_dot_y += real_dot(v[s], y[s]);
  });
  const T y_top = shared.y[k];
  const Real<T> x_top = real(shared.next_column[k]);

  const UpdateVector<T> update(previous_tau, sum_over_lanes(v_dot_y));
  const T w_top = update(from_real<T>(1), y_top);
  Real<T> norm_squared = 0;
  T head{};
  for_each_row([&](int s, int row) {
    const T w = update(v[s], y[s]);
    shared.w[row] = w;
    subtract_product(x[s], v[s], conj(w_top));
    x[s] = row > k ? x[s] - w : T{};
    if (row == k + 1) head = x[s];
    norm_squared += abs_squared(x[s]);
  });

  // The head must be the very number that went into the norm: after cancellation, one rounded otherwise is far off.
  const auto reflector = make_reflector(from_lane(head, (k + 1) % warp_size), sum_over_lanes(norm_squared));
  for_each_row([&](int s, int row) {
    const T entry = row == k + 1 ? from_real<T>(1) : x[s] * reflector.scale;
    shared.v(k)[row] = entry;
    if (row > k) out.reflectors(row - offset, k - offset) = entry;
  });
  if (lane() == 0) out.record(k - offset, x_top - 2 * real(w_top), reflector);
  return reflector.tau;
}

/// The update by a reflector waits for the next pass over the registers, which also multiplies by the next reflector.
template <class Matrix, class T>
BATCHEIG_DEVICE void tridiagonalise(Matrix& a, int n, const HouseholderVectors<Matrix>& shared,
                                    const Reduction<T>& out) {
  static_assert(Matrix::order % warp_size == 0 && Matrix::order <= Matrix::threads);
  const int offset = Matrix::order - n;
  if (const int row = hw::thread(); row < Matrix::order) shared.v(0)[row] = shared.v(1)[row] = shared.w[row] = T{};
  T tau{};
  for (int k = offset; k < Matrix::order; ++k) {
    hw::sync_block();
    static_switch<0, Matrix::tiles>(k / Matrix::side, [&](auto tile) {
      constexpr int first = decltype(tile)::value;
      const auto v = [pending = shared.v(k - 2)](int, int index) { return pending[index]; };
      const auto w = [&](int, int index) { return shared.w[index]; };
      a.template subtract_outer_product<first>(v, w);
      a.template subtract_outer_product<first>(w, v);
      multiply_hermitian<first>(a, shared.v(k - 1), shared);
      a.template publish_column<first>(k, shared.next_column);
    });
    hw::sync_block();
    sum_terms(k, shared);
    hw::sync_block();
    if (warp() == 0) tau = form_reflector(k, offset, tau, shared, out);
  }
}

}  // namespace batcheig::kernels
