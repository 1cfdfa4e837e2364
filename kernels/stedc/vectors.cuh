// The last steps of a merge: the order of the eigenvalues, and the eigenvectors of D + rho z z^T.
#pragma once

#include "kernels/stedc/deflate.cuh"
#include "kernels/stedc/secular.cuh"

namespace batcheig::kernels {

/// Gu and Eisenstat: the eigenvectors are orthogonal if they are built from the z for which the computed roots are
/// exact. The subwarp finds that entry for position subwarp.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void correct_weight(const Merge<R>& merge, Subwarp subwarp) {
  const int position = subwarp.index;
  const int chain = position < merge.size ? merge.chain[position] : merge.no_chain;
  const bool coupled = chain != merge.no_chain;
  const int roots = coupled ? *merge.chains : 0;
  const R pole = coupled ? merge.pole[chain] : Limits<R>::largest / 4;
  R product = 1;
  BATCHEIG_UNROLL_BY(4)
  for (int i = subwarp.lane; i < roots; i += subwarp.size) {
    const R to_root = (merge.origin[i] - pole) + merge.offset[i];
    product *= to_root * reciprocal(i == chain ? R(1) : merge.pole[i] - pole);
  }
  subwarp.multiply(product);
  if (position >= merge.size || !subwarp.is_first()) return;
  const R ratio = coupled ? product * reciprocal(merge.weight[chain]) : 1;
  merge.numerator[merge.row[position]] = coupled ? merge.z[position] * (ratio * inverse_root(ratio)) : 0;
  merge.row_pole[merge.row[position]] = pole;
}

/// The subwarp ranks the eigenvalue at position subwarp.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void rank_eigenvalue(const Merge<R>& merge, Subwarp subwarp) {
  const int position = subwarp.index;
  const int size = position < merge.size ? merge.size : 0;
  const R value = size > 0 ? merge.value[position] : 0;
  int rank = 0;
  BATCHEIG_UNROLL_BY(4)
  for (int i = subwarp.lane; i < size; i += subwarp.size) {
    const R other = merge.value[i];
    rank += other < value || (other == value && i < position) ? 1 : 0;
  }
  subwarp.sum(rank);
  if (size == 0 || !subwarp.is_first()) return;
  merge.order[rank] = position;
  merge.eigenvalues[rank] = value;
}

/// Each returns the subwarp lane's share of the column's squared norm.
template <class R>
BATCHEIG_DEVICE R write_vector_of_root(const Merge<R>& merge, Subwarp subwarp, int chain) {
  const R origin = merge.origin[chain];
  const R offset = merge.offset[chain];
  constexpr int batch = 4;  // Loads first: the compiler cannot know that the stores leave them alone.
  R norm_squared = 0;
  for (int first = subwarp.lane; first < merge.size; first += batch * subwarp.size) {
    R entries[batch];
    BATCHEIG_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = lesser(first + i * subwarp.size, merge.size - 1);
      entries[i] = merge.numerator[row] * reciprocal((merge.row_pole[row] - origin) - offset);
    }
    BATCHEIG_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (const int row = first + i * subwarp.size; row < merge.size) {
        merge.mixing(row, subwarp.index) = entries[i];
        norm_squared += entries[i] * entries[i];
      }
    }
  }
  return norm_squared;
}

/// A position without a chain keeps its unit vector. One that joined a chain gets the vector on the chain so far that
/// is orthogonal to z.
template <class R>
BATCHEIG_DEVICE R write_deflated_vector(const Merge<R>& merge, Subwarp subwarp, int position) {
  const int chain = merge.chain[position];
  const R own_entry = chain == merge.no_chain ? R(1) : -merge.before[position];
  const R own_z = chain == merge.no_chain ? R(0) : merge.z[position];
  R norm_squared = 0;
  for (int i = subwarp.lane; i < merge.size; i += subwarp.size) {
    const R earlier = i < position && merge.chain[i] == chain ? own_z * merge.z[i] : R(0);
    const R entry = i == position ? own_entry : earlier;
    merge.mixing(merge.row[i], subwarp.index) = entry;
    norm_squared += entry * entry;
  }
  return norm_squared;
}

/// The subwarp writes column subwarp.index, for eigenvalue first + subwarp.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void write_vector(const Merge<R>& merge, Subwarp subwarp, int first, int count) {
  R norm_squared = 0;
  if (subwarp.index < count) {
    const int position = merge.order[first + subwarp.index];
    const int chain = merge.chain[position];
    norm_squared = chain != merge.no_chain && merge.head[chain] == position
                       ? write_vector_of_root(merge, subwarp, chain)
                       : write_deflated_vector(merge, subwarp, position);
  }
  subwarp.sum(norm_squared);
  if (subwarp.index < count && subwarp.is_first()) merge.column_scale[subwarp.index] = inverse_root(norm_squared);
}

/// All the steps but the product of `halves` and `mixing`, by a block with a subwarp for each index.
template <class R>
BATCHEIG_DEVICE void merge_in_block(const Merge<R>& merge, Subwarp subwarp, int first, int count) {
  if (subwarp.index < merge.size && subwarp.is_first()) sort_row(merge, subwarp.index);
  hw::sync_block();
  if (subwarp.index == 0 && subwarp.is_first()) deflate(merge);
  hw::sync_block();
  find_root(merge, subwarp);
  hw::sync_block();
  correct_weight(merge, subwarp);
  rank_eigenvalue(merge, subwarp);
  hw::sync_block();
  write_vector(merge, subwarp, first, count);
  hw::sync_block();
}

}  // namespace batcheig::kernels
