// hetrd on a RegisterMatrix.
//
// Reflector k - 1 has the vector v = e_k + scale x, where x is the rest of its column. So y = A v = A e_k + scale A x,
// and the block multiplies by x while its first warp is still finding the scale. The same pass over the registers
// applies the update by reflector k - 2. Then w = tau y - shift v is finished, and column k is updated with it to give
// the next x.
#pragma once

#include "kernels/hetrd/trailing_matrix.cuh"
#include "kernels/on_chip/matrix_pass.cuh"

namespace batcheig::kernels {

/// One row of v, of w and of the updated column k. All that does not need the shift comes first, so that it overlaps
/// the sum that gives it.
template <class T>
struct VectorRow {
  T v;
  T tau_y;
  T updated;
  Real<T> tau_squared;

  /// Returns the row's term of v^H y.
  template <class Vectors>
  BATCHEIG_DEVICE Real<T> begin(int row, int k, const Vectors& shared) {
    const Reflector<T> reflector = shared.reduced->reflector;
    const auto y_at = [&](int i) {
      T y = shared.column[i];
      add_product(y, reflector.scale, shared.product[i]);
      return y;
    };
    const T y = y_at(row);
    v = from_real<T>(row == k ? 1 : 0);
    add_product(v, shared.x[row], reflector.scale);
    tau_y = reflector.tau * y;
    updated = shared.column[row] - tau_y;
    subtract_product(updated, v, conj(reflector.tau * y_at(k)));
    tau_squared = abs_squared(reflector.tau);
    return real_dot(v, y);
  }

  /// Returns the row's term of the column's squared norm below the diagonal.
  template <class Vectors>
  BATCHEIG_DEVICE Real<T> complete(int row, int k, Real<T> v_dot_y, const Vectors& shared) const {
    const T entry = updated + v * (v_dot_y * tau_squared);
    const T w = tau_y - v * (v_dot_y * (tau_squared / 2));
    shared.v[row] = v;
    shared.w[row] = row >= k ? w : T{};
    shared.x[row] = row > k + 1 ? entry : T{};
    // The head must be the very number that goes into the norm: after cancellation, one rounded otherwise is far off.
    if (row == k || row == k + 1) shared.leading[row - k] = entry;
    return row > k ? abs_squared(entry) : 0;
  }
};

/// The work on the vectors while the first Warps warps share them, with Rows of their last rows in each thread.
template <class Matrix, int Warps, int Rows>
class VectorStep {
 public:
  using T = typename Matrix::Scalar;
  using Vectors = HouseholderVectors<Matrix>;

  /// The whole block takes part. Writes v to column k - 1 of `reflectors`, whose order is n, unless k is its first.
  BATCHEIG_DEVICE void advance(int k, const Vectors& shared, int n, View<T> reflectors) {
    VectorRow<T> rows[Rows] = {};
    if (warp() < Warps) {
      for_each_row([&](int r, int row) { terms_[r] = rows[r].begin(row, k, shared); });
      share_terms(shared.terms_of_dot);
    }
    if (Warps > 1) hw::sync_block();
    if (warp() >= Warps) return;
    const Real<T> v_dot_y = sum_of_terms(shared.terms_of_dot);
    for_each_row([&](int r, int row) { terms_[r] = rows[r].complete(row, k, v_dot_y, shared); });
    share_terms(shared.terms_of_norm);
    const int offset = Matrix::order - n;
    const int top = k > offset ? k : Matrix::order;
    for_each_row([&](int r, int row) {
      if (row >= top) reflectors(row - offset, k - 1 - offset) = rows[r].v;
    });
  }

  /// By the first warp, once the block has met after `advance`.
  BATCHEIG_DEVICE void find_reflector(const Vectors& shared) const {
    const Real<T> diagonal = real(shared.leading[0]);
    const Reflector<T> reflector = make_reflector(shared.leading[1], sum_of_terms(shared.terms_of_norm));
    if (lane() == 0) *shared.reduced = {reflector, diagonal};
  }

 private:
  static_assert(Warps == 1 || Rows == 1);

  template <class Visit>
  BATCHEIG_DEVICE static void for_each_row(Visit visit) {
    BATCHEIG_UNROLL
    for (int r = 0; r < Rows; ++r) visit(r, Matrix::order - (Warps * Rows - r) * warp_size + hw::thread());
  }

  BATCHEIG_DEVICE void share_terms(Real<T>* shared_terms) const {
    if (Warps > 1) shared_terms[hw::thread()] = terms_[0];
  }

  BATCHEIG_DEVICE Real<T> sum_of_terms(const Real<T>* shared_terms) const {
    if constexpr (Warps == 1) {
      return sum_over_warp(sum_of_slots<Rows>(terms_));
    } else {
      Real<T> of_warps[Warps];
      BATCHEIG_UNROLL
      for (int i = 0; i < Warps; ++i) of_warps[i] = shared_terms[i * warp_size + lane()];
      return sum_over_warp(sum_of_slots<Warps>(of_warps));
    }
  }

  Real<T> terms_[Rows] = {};
};

/// The last thread writes out column k's entries of T and its tau, since its warp is the least likely to be busy.
template <class Matrix, class T>
BATCHEIG_DEVICE void record_column(int k, const HouseholderVectors<Matrix>& shared, const Reduction<T>& out) {
  if (hw::thread() == Matrix::threads - 1 && k >= 0) out.record(k, shared.reduced->diagonal, shared.reduced->reflector);
}

/// Those of the columns in [Begin, End) that a matrix of order n has.
template <int Begin, int End, class Step, class Matrix, class T>
BATCHEIG_DEVICE void reduce_columns(Matrix& a, int n, const HouseholderVectors<Matrix>& shared,
                                    const Reduction<T>& out) {
  const int offset = Matrix::order - n;
  BATCHEIG_UNROLL_BY(1)
  for (int k = greater(Begin, offset); k < End; ++k) {
    pass_over_matrix<Begin, End>(a, k, shared);
    hw::sync_block();
    Step step;
    step.advance(k, shared, n, out.reflectors);
    record_column(k - 1 - offset, shared, out);
    hw::sync_block();
    if (warp() == 0) step.find_reflector(shared);
  }
}

/// Long vectors are shared among warps. Short ones are not worth the barrier that this takes.
template <class Matrix, class T>
BATCHEIG_DEVICE void tridiagonalise(Matrix& a, int n, const HouseholderVectors<Matrix>& shared,
                                    const Reduction<T>& out) {
  constexpr int order = Matrix::order;
  constexpr int one_row_left = order - warp_size;
  constexpr int two_rows_left = order - 2 * warp_size;
  static_assert(order % warp_size == 0);
  shared.clear();
  hw::sync_block();
  if constexpr (two_rows_left > 0)
    reduce_columns<0, two_rows_left, VectorStep<Matrix, order / warp_size, 1>>(a, n, shared, out);
  if constexpr (one_row_left > 0)
    reduce_columns<two_rows_left, one_row_left, VectorStep<Matrix, 1, 2>>(a, n, shared, out);
  reduce_columns<one_row_left, order, VectorStep<Matrix, 1, 1>>(a, n, shared, out);
  hw::sync_block();
  record_column(n - 1, shared, out);
}

template <class Matrix, int MinBlocks>
BATCHEIG_KERNEL(Matrix::threads, MinBlocks)
void tridiagonalise_kernel(const ProblemDescriptor<typename Matrix::Scalar>* problems) {
  hw::await_previous_kernel();
  const auto problem = problems[hw::block_x()];
  if (problem.n == 0 || has_failed(problem)) return;
  const int n = trailing_order(problem.n, tail_order);
  const Reduction out(problem, problem.n - n);
  const auto shared = lay_out<HouseholderVectors<Matrix>>(hw::precomputed(hw::shared_memory<std::byte>()));
  Matrix a;
  a.overflow = shared.overflow;
  a.load(n, out.reflectors);
  tridiagonalise(a, n, shared, out);
}

}  // namespace batcheig::kernels
