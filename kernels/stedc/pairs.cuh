// The lowest level of a leaf: pairs of rows, each of which one rotation makes diagonal.
#pragma once

#include "kernels/stedc/leaf_shared.cuh"

namespace batcheig::kernels {

/// The tangent of the smaller rotation that makes (first, coupling; coupling, second) diagonal.
template <class R>
BATCHEIG_DEVICE R jacobi_tangent(R first, R coupling, R second) {
  const R half_gap = (second - first) / 2;
  const R scale = power_of_two<R>(-greater(stored_exponent(half_gap), stored_exponent(coupling)));
  const R x = half_gap * scale;
  const R y = coupling * scale;
  const R square = x * x + y * y + Limits<R>::smallest;
  return (second < first ? -y : y) * reciprocal(std::fabs(x) + square * inverse_root(square));
}

/// Tears T into pairs of rows, and solves those. Each coupling e between two pairs becomes a term |e| u u^T with
/// u = (1, sign e). A warp calls this, with a lane for each row. The leaf's last coupling goes to `couplings`.
template <class T, class R>
BATCHEIG_DEVICE void solve_pairs(const ProblemDescriptor<T>& problem, Node leaf, int exponent,
                                 const LeafShared<R>& shared, R* couplings) {
  constexpr R above_all_eigenvalues = 16;
  const int row = leaf.begin + lesser(lane(), leaf.size - 1);
  const auto scaled = [&](int i) { return times_power_of_two(hw::in_global(problem.tridiagonal)[i], -exponent); };
  const R above = row > 0 ? scaled(problem.n + row - 1) : 0;
  const R below = scaled(problem.n + row);
  const bool is_second = lane() % 2 == 1;
  const bool has_next = lane() + 1 < leaf.size;
  const R torn = (is_second ? 0 : std::fabs(above)) + (is_second || !has_next ? std::fabs(below) : 0);
  const R own = lane() < leaf.size ? scaled(row) - torn : above_all_eigenvalues;
  shared.couplings[lane()] = has_next ? below : 0;
  if (lane() == leaf.size - 1) couplings[row] = below;

  const R other = hw::shuffle_xor(own, 1);
  const R coupling = hw::shuffle(has_next ? below : 0, lane() & ~1);
  const R first = is_second ? other : own;
  const R second = is_second ? own : other;
  const R tangent = (is_second ? 1 : -1) * jacobi_tangent(first, coupling, second);
  const R cosine = inverse_root(1 + tangent * tangent);
  const int place = second < first ? lane() ^ 1 : lane();
  shared.eigenvalues[place] = own + tangent * coupling;
  shared.vectors(lane(), place % 2) = cosine;
  shared.vectors(lane() ^ 1, place % 2) = tangent * cosine;
}

}  // namespace batcheig::kernels
