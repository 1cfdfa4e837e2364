// A Hermitian matrix that lives in the registers of one block.
#pragma once

#include "kernels/on_chip/fragment.cuh"

namespace batcheig::kernels {

/// The whole square, so that each row of a product with a vector is complete within four lanes. Rows of Fragments are
/// dealt out to the warps in turn, Rows to each, which keeps them all busy while the matrix shrinks. A matrix of order
/// n takes the last n rows and columns. The first Overflow columns of Fragments, which are done with soonest, lie in
/// shared memory instead.
template <class T, int Warps, int Rows, int Overflow = 0>
struct RegisterMatrix {
  using Scalar = T;
  static constexpr int warps = Warps;
  static constexpr int rows = Rows;
  static constexpr int tiles = Warps * Rows;
  static constexpr int order = tiles * fragment_order;
  static constexpr int threads = Warps * warp_size;
  static constexpr int overflow_entries = Overflow * fragment_order * order;

  T* overflow;
  Fragment<T> fragments[Rows][tiles];  // Indexed by constants only, so those that overflow take no registers.

  /// Of this thread's entries in its Fragments number r.
  BATCHEIG_DEVICE static int row(int r) { return (r * Warps + warp()) * fragment_order + Fragment<T>::row(); }
  BATCHEIG_DEVICE static int column(int j, int i) { return j * fragment_order + Fragment<T>::column(i); }

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> get(int r, int j) const {
    if (j >= Overflow) return fragments[r][j];
    return {{in_overflow(r, j, 0), in_overflow(r, j, 1)}};
  }

  BATCHEIG_DEVICE void set(int r, int j, const Fragment<T>& fragment) {
    if (j >= Overflow) {
      fragments[r][j] = fragment;
    } else {
      in_overflow(r, j, 0) = fragment.entries[0];
      in_overflow(r, j, 1) = fragment.entries[1];
    }
  }

  /// Takes the lower triangle of a matrix of order n. The rows and columns before it repeat its first.
  BATCHEIG_DEVICE void load(int n, View<T> lower) {
    const int offset = order - n;
    const auto read = [&](int i, int j) {
      T entry = lower(greater(greater(i, j), 0), greater(lesser(i, j), 0));
      if constexpr (is_complex<T>) entry.im = i == j ? 0 : entry.im;
      return conj_if(i < j, entry);
    };
    BATCHEIG_UNROLL
    for (int j = tiles - 1; j >= 0; --j) {
      BATCHEIG_UNROLL
      for (int r = 0; r < Rows; ++r) {
        set(r, j, {{read(row(r) - offset, column(j, 0) - offset), read(row(r) - offset, column(j, 1) - offset)}});
      }
    }
  }

 private:
  [[nodiscard]] BATCHEIG_DEVICE T& in_overflow(int r, int j, int i) const {
    return overflow[((j * Rows + r) * 2 + i) * threads + hw::thread()];
  }
};

}  // namespace batcheig::kernels
