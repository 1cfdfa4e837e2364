// Tiles of 8 x 8 entries in shared memory, as the operands of products.
#pragma once

#include "kernels/common/workspace.cuh"
#include "kernels/on_chip/fragment_products.cuh"

namespace batcheig::kernels {

BATCHEIG_DEVICE int warps() { return hw::threads() / warp_size; }

/// The tiles along one side of a matrix of order n.
BATCHEIG_HOST_DEVICE constexpr int tiles_of(int n) { return ceil_div(n, fragment_order); }

template <class T>
struct SharedTile {
  static constexpr int size = fragment_order * fragment_order;

  T* entries;

  /// Each row is permuted, so that a row, a column and a Fragment all spread over the banks.
  BATCHEIG_DEVICE T& operator()(int row, int column) const {
    const int permutation = row ^ (row >> 1 & 1) ^ row >> 2;
    return entries[row * fragment_order + (column ^ permutation)];
  }

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> load() const { return Fragment<T>::of(*this); }

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> load_transposed() const {
    return Fragment<T>::of([this](int i, int j) { return (*this)(j, i); });
  }

  /// A warp starts to copy tile (i, j) of a matrix of order n. All but its strict lower triangle counts as zero.
  BATCHEIG_DEVICE void fetch(View<T> matrix, int n, int i, int j) const {
    const int row = i * fragment_order + lane() % fragment_order;
    BATCHEIG_UNROLL
    for (int place = lane(); place < lane() + size; place += warp_size) {
      const int column = j * fragment_order + place / fragment_order;
      hw::copy_async(&(*this)(lane() % fragment_order, place / fragment_order), matrix.address(row, column),
                     column < row && row < n);
    }
  }
};

template <class T>
struct SharedTiles {
  T* entries;

  template <class Memory>
  BATCHEIG_HOST_DEVICE SharedTiles(Memory& memory, int count)
      : entries(memory.template take<T>(count * SharedTile<T>::size)) {}

  BATCHEIG_DEVICE SharedTile<T> operator[](int index) const { return {entries + index * SharedTile<T>::size}; }
};

}  // namespace batcheig::kernels
