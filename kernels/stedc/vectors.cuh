// The last steps of a merge: the order of the eigenvalues, and the eigenvectors of D + rho z z^T.
#pragma once

#include "kernels/stedc/deflate.cuh"
#include "kernels/stedc/secular.cuh"

namespace batcheig::kernels {

/// Gu and Eisenstat: the eigenvectors are orthogonal if they are built from the z for which the computed roots are
/// exact. The crew finds that entry for position crew.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void correct_weight(const Merge<R>& merge, Crew crew) {
  const int position = crew.index;
  const int chain = position < merge.size ? merge.chain[position] : merge.no_chain;
  const bool coupled = chain != merge.no_chain;
  const int roots = coupled ? *merge.chains : 0;
  const R pole = coupled ? merge.pole[chain] : Limits<R>::largest / 4;
  R product = 1;
  BATCHEIG_UNROLL_BY(4)
  for (int i = crew.member; i < roots; i += crew.size) {
    const R to_root = (merge.origin[i] - pole) + merge.offset[i];
    product *= to_root * reciprocal(i == chain ? R(1) : merge.pole[i] - pole);
  }
  crew.multiply(product);
  if (position >= merge.size || !crew.leads()) return;
  const R ratio = coupled ? product * reciprocal(merge.weight[chain]) : 1;
  merge.numerator[merge.row[position]] = coupled ? merge.z[position] * (ratio * inverse_root(ratio)) : 0;
  merge.row_pole[merge.row[position]] = pole;
}

/// The crew ranks the eigenvalue at position crew.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void rank_eigenvalue(const Merge<R>& merge, Crew crew) {
  const int position = crew.index;
  const int size = position < merge.size ? merge.size : 0;
  const R value = size > 0 ? merge.value[position] : 0;
  int rank = 0;
  BATCHEIG_UNROLL_BY(4)
  for (int i = crew.member; i < size; i += crew.size) {
    const R other = merge.value[i];
    rank += other < value || (other == value && i < position) ? 1 : 0;
  }
  crew.sum(rank);
  if (size == 0 || !crew.leads()) return;
  merge.order[rank] = position;
  merge.eigenvalues[rank] = value;
}

/// Each returns the crew member's share of the column's squared norm.
template <class R>
BATCHEIG_DEVICE R write_vector_of_root(const Merge<R>& merge, Crew crew, int chain) {
  const R origin = merge.origin[chain];
  const R offset = merge.offset[chain];
  constexpr int batch = 4;  // Loads first: the compiler cannot know that the stores leave them alone.
  R norm_squared = 0;
  for (int first = crew.member; first < merge.size; first += batch * crew.size) {
    R entries[batch];
    BATCHEIG_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int row = lesser(first + i * crew.size, merge.size - 1);
      entries[i] = merge.numerator[row] * reciprocal((merge.row_pole[row] - origin) - offset);
    }
    BATCHEIG_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (const int row = first + i * crew.size; row < merge.size) {
        merge.mixing(row, crew.index) = entries[i];
        norm_squared += entries[i] * entries[i];
      }
    }
  }
  return norm_squared;
}

/// A position without a chain keeps its unit vector. One that joined a chain gets the vector on the chain so far that
/// is orthogonal to z.
template <class R>
BATCHEIG_DEVICE R write_deflated_vector(const Merge<R>& merge, Crew crew, int position) {
  const int chain = merge.chain[position];
  const R own_entry = chain == merge.no_chain ? R(1) : -merge.before[position];
  const R own_z = chain == merge.no_chain ? R(0) : merge.z[position];
  R norm_squared = 0;
  for (int i = crew.member; i < merge.size; i += crew.size) {
    const R earlier = i < position && merge.chain[i] == chain ? own_z * merge.z[i] : R(0);
    const R entry = i == position ? own_entry : earlier;
    merge.mixing(merge.row[i], crew.index) = entry;
    norm_squared += entry * entry;
  }
  return norm_squared;
}

/// The crew writes column crew.index, for eigenvalue first + crew.index. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void write_vector(const Merge<R>& merge, Crew crew, int first, int count) {
  R norm_squared = 0;
  if (crew.index < count) {
    const int position = merge.order[first + crew.index];
    const int chain = merge.chain[position];
    norm_squared = chain != merge.no_chain && merge.head[chain] == position
                       ? write_vector_of_root(merge, crew, chain)
                       : write_deflated_vector(merge, crew, position);
  }
  crew.sum(norm_squared);
  if (crew.index < count && crew.leads()) merge.column_scale[crew.index] = inverse_root(norm_squared);
}

/// All the steps but the product of `halves` and `mixing`, by a block with a crew for each index.
template <class R>
BATCHEIG_DEVICE void merge_in_block(const Merge<R>& merge, Crew crew, int first, int count) {
  if (crew.index < merge.size && crew.leads()) sort_row(merge, crew.index);
  hw::sync_block();
  if (crew.index == 0 && crew.leads()) deflate(merge);
  hw::sync_block();
  find_root(merge, crew);
  hw::sync_block();
  correct_weight(merge, crew);
  rank_eigenvalue(merge, crew);
  hw::sync_block();
  write_vector(merge, crew, first, count);
  hw::sync_block();
}

}  // namespace batcheig::kernels
