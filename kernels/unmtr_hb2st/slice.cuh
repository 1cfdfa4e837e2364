// Eight rows of a warp's vectors, transposed, as accumulators of the tensor cores. Every type is worked on in double.
//
// Column 2t + i of an accumulator stands for row t + 4i. The lanes then hold what they need of it as a left operand
// too, so the result of one product goes into the next without leaving the registers.
#pragma once

#include "kernels/gemm/gemm.cuh"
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
  using Wide = InDouble<T>;
  static constexpr int count = warp_vectors<T> * slice_rows / warp_size;

  Wide entries[count];

  BATCHEIG_DEVICE static int row(int i) { return lane() % 4 + i % 2 * 4; }
  BATCHEIG_DEVICE static int vector(int i) { return lane() / 4 + i / 2 * 8; }

  [[nodiscard]] BATCHEIG_DEVICE T get(int i) const { return converted<T>(entries[i]); }
  BATCHEIG_DEVICE void set(int i, T x) { entries[i] = converted<Wide>(x); }

  /// Adds left times right, or times its conjugate. `right` is in the order of operand_place.
  template <bool Conjugate>
  BATCHEIG_DEVICE void add_product(const Slice& left, const T* right) {
    const Wide b[] = {converted<Wide>(right[lane()]), converted<Wide>(right[warp_size + lane()])};
    if constexpr (is_complex<T>) {
      const double re[] = {b[0].re, b[1].re};
      const double im[] = {b[0].im, b[1].im};
      const double minus_im[] = {negated_if<true>(b[0].im), negated_if<true>(b[1].im)};
      multiply<0, 0>(left, re);
      multiply<1, 1>(left, re);
      multiply<0, 1>(left, Conjugate ? im : minus_im);
      multiply<1, 0>(left, Conjugate ? minus_im : im);
    } else {
      multiply<0, 0>(left, b);
      multiply<1, 1>(left, b);
    }
  }

 private:
  /// A slice is two accumulators: its real and imaginary parts, or its two halves.
  template <int Which, class Self>
  BATCHEIG_DEVICE static auto& part(Self& slice, int i) {
    if constexpr (!is_complex<T>)
      return slice.entries[4 * Which + i];
    else if constexpr (Which == 0)
      return slice.entries[i].re;
    else
      return slice.entries[i].im;
  }

  template <int To, int From>
  BATCHEIG_DEVICE void multiply(const Slice& left, const double (&b)[2]) {
    const double a[] = {part<From>(left, 0), part<From>(left, 2), part<From>(left, 1), part<From>(left, 3)};
    hw::mma_16x8x8(part<To>(*this, 0), part<To>(*this, 1), part<To>(*this, 2), part<To>(*this, 3), a, b);
  }
};

}  // namespace batcheig::kernels
