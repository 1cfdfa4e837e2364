// The shared memory of a leaf.
#pragma once

#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

template <class R>
struct LeafShared {
  /// Keeps the columns aligned, and neighbouring ones in different banks.
  static constexpr int ld = leaf_order + 16 / sizeof(R);

  R* couplings;
  R* eigenvalues;
  MergeVectors<R> merge;
  View<R> vectors;        ///< Those of a node stand in its own rows and the first columns.
  View<R> norms_squared;  ///< Of the two halves of each row's column.
  int* ranks;             ///< Where that column goes.
  int* slots;             ///< One for each warp.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit LeafShared(Memory& memory)
      : couplings(memory.template take<R>(leaf_order)),
        eigenvalues(memory.template take<R>(leaf_order)),
        merge(memory, leaf_order),
        vectors(column_major(memory.template take<R>(ld * leaf_order), ld)),
        norms_squared(column_major(memory.template take<R>(2 * leaf_order), leaf_order)),
        ranks(memory.template take<int>(leaf_order)),
        slots(memory.template take<int>(warp_size)) {}

  /// The merge of two halves of this order that takes in `row`.
  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge_at(int row, int half) const {
    const int begin = row & -2 * half;
    return {merge.from(begin),     2 * half, half, couplings[begin + half - 1], eigenvalues + begin,
            vectors.from(begin, 0)};
  }
};

}  // namespace batcheig::kernels
