// Eight rows of a warp's vectors, transposed, as accumulators of the tensor cores.
//
// Column 2t + i of an accumulator stands for row t + 4i. The lanes then hold what they need of it as a left operand
// too, so the result of one product goes into the next without leaving the registers.
#pragma once

#include "kernels/gemm/fragment_factors.cuh"
#include "kernels/unmtr_hb2st/scratch.cuh"

namespace batcheig::kernels {

/// Where entry (depth, column) of a right operand of order 8 lies among the 64 that the lanes read.
BATCHEIG_DEVICE int operand_place(int depth, int column) {
  return depth / 4 * warp_size + 4 * (column % 4 * 2 + column / 4) + depth % 4;
}

/// The inverse, for the entry that this lane reads among the first 32. Each further 32 lie four deeper.
BATCHEIG_DEVICE int operand_depth() { return lane() % 4; }
BATCHEIG_DEVICE int operand_column() { return lane() / 8 + lane() / 4 % 2 * 4; }

template <class T>
struct Slice {
  static constexpr int count = warp_vectors<T> * slice_rows / warp_size;

  T entries[count];

  BATCHEIG_DEVICE static int row(int i) { return lane() % 4 + i % 2 * 4; }
  BATCHEIG_DEVICE static int vector(int i) { return lane() / 4 + i / 2 * 8; }

  /// Adds left times right, or times its conjugate. `right` is in the order of operand_place.
  template <bool Conjugate>
  BATCHEIG_DEVICE void add_product(const Slice& left, const T* right) {
    const T b[] = {right[lane()], right[warp_size + lane()]};
    if constexpr (is_complex<T>) {
      LeftFactor<T> a;
      a.read([&](int half, int k) { return left.entries[2 * half + k / 4]; });
      const RightFactor<T> columns({.conjugate_right = Conjugate}, [&](int k) { return b[k / 4]; });
      columns.add_product(entries[0], entries[1], entries[2], entries[3], a);
    } else {
      BATCHEIG_UNROLL
      for (int first = 0; first < count; first += 4) {
        const T* from = left.entries + first;
        const T a[] = {from[0], from[2], from[1], from[3]};
        multiply_add(entries[first], entries[first + 1], entries[first + 2], entries[first + 3], a, b);
      }
    }
  }
};

}  // namespace batcheig::kernels
