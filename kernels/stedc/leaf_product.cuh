// The product of the halves' eigenvectors with a merge's, for all merges of one level of a leaf.
#pragma once

#include "kernels/stedc/leaf_shared.cuh"
#include "kernels/stedc/vectors.cuh"

namespace batcheig::kernels {

/// Adds the product of some rows of one half's vectors, from `top` on, with that half of a column. Returns the sum of
/// the squares in that half of the column.
template <int Half, class R, int Rows>
BATCHEIG_DEVICE R multiply_half(const Merge<R>& merge, const Column<R>& column, int top, Pack<R, Rows>& sums) {
  constexpr int batch = lesser(Half, 4);
  const int start = top & Half;
  R norm_squared = 0;
  BATCHEIG_UNROLL_BY(1)
  for (int first = 0; first < Half; first += batch) {
    R entries[batch];
    compute_entries<1>(column, merge.rows + start + first, merge.position + start + first, entries);
    BATCHEIG_UNROLL
    for (int k = 0; k < batch; ++k) {
      const auto factors = Pack<R, Rows>::at(merge.halves.address(top, first + k));
      BATCHEIG_UNROLL
      for (int i = 0; i < Rows; ++i) sums.entries[i] += factors.entries[i] * entries[k];
      norm_squared += entries[k] * entries[k];
    }
  }
  return norm_squared;
}

/// Replaces the halves' vectors by those of the whole. Each lane has a column, and the warps share its rows, so that
/// the lanes of a merge all read the same entries.
template <int Half, int Warps, class R>
BATCHEIG_DEVICE void multiply_in_place(const LeafShared<R>& shared) {
  constexpr int segments = Warps == 1 ? 2 : 1;
  constexpr int rows = 2 * Half / (Warps * segments);
  const Merge<R> merge = shared.merge_at(lane(), Half);
  const Column<R> column = column_at(merge, lane() % (2 * Half));
  const auto top = [](int segment) { return ((Warps == 1 ? 0 : warp()) + segment) * rows; };
  Pack<R, rows> sums[segments]{};
  BATCHEIG_UNROLL
  for (int s = 0; s < segments; ++s) {
    const R norm_squared = multiply_half<Half>(merge, column, top(s), sums[s]);
    if (top(s) % Half == 0) shared.norms_squared(lane(), top(s) / Half) = norm_squared;
  }
  hw::sync_block();
  const R scale = inverse_root(shared.norms_squared(lane(), 0) + shared.norms_squared(lane(), 1));
  BATCHEIG_UNROLL
  for (int s = 0; s < segments; ++s) {
    BATCHEIG_UNROLL
    for (int i = 0; i < rows; ++i) sums[s].entries[i] *= scale;
    Pack<R, rows>::at(merge.halves.address(top(s), shared.ranks[lane()])) = sums[s];
  }
}

}  // namespace batcheig::kernels
