// The reflectors of the bulge chase in blocks, and what applying them takes.
#pragma once

#include "kernels/hb2st/scratch.cuh"

namespace batcheig::kernels {

/// The vectors are cut into slices of this many rows, and a block of reflectors is from as many sweeps.
inline constexpr int slice_rows = 8;
inline constexpr int slices_per_window = bandwidth / slice_rows;

/// What a block of reflectors acts on.
inline constexpr int span_slices = slices_per_window + 1;
inline constexpr int span_rows = span_slices * slice_rows;
inline constexpr int span_entries = span_rows * slice_rows;

/// The vectors that one warp takes through the reflectors, and those of the warps that work side by side.
template <class T>
inline constexpr int warp_vectors = is_complex<T> ? 16 : 32;
inline constexpr int warps_abreast = 4;
template <class T>
inline constexpr int panel_vectors = warps_abreast* warp_vectors<T>;

BATCHEIG_HOST_DEVICE constexpr int slice_count(int n) { return ceil_div(n, slice_rows); }

/// Window k has a block of reflectors for each slice from its own first one on.
BATCHEIG_HOST_DEVICE constexpr int blocks_before_window(int n, int k) {
  return k * slice_count(n) - slices_per_window * triangular(k - 1);
}

template <class T>
struct SweepScratch {
  View<T> vectors;          ///< The same as BackTransform::vectors.
  T* updates;               ///< U for each block of reflectors, in the order in which the lanes want its entries.
  View<unsigned> progress;  ///< By column panel and window: how many slices, from the last, are ready for the window.

  template <class Memory>
  BATCHEIG_HOST_DEVICE SweepScratch(Memory& memory, int n)
      : vectors(take_square<T>(memory, n)),
        updates(memory.template take<T>(span_entries * blocks_before_window(n, window_count(n)))),
        progress(column_major(memory.template take<unsigned>(ceil_div(n, panel_vectors<T>) * window_count(n)),
                              ceil_div(n, panel_vectors<T>))) {}
};

/// Entries of V that are not stored are zero. The first block of a window starts with sweep -1, which has none.
BATCHEIG_DEVICE bool block_stores(int n, int k, int slice, int row, int column) {
  return row >= column && row < lesser(column + bandwidth, n - slice * slice_rows) &&
         slice + column > k * slices_per_window;
}

/// The reflectors of window k that start in one slice. Their vectors, the columns of V, each start a row lower than
/// the last, and their product is I + U V^H.
template <class T>
class SweepBlock {
 public:
  BATCHEIG_DEVICE SweepBlock(View<T> matrix, int n, int k, int slice)
      : n_(n),
        k_(k),
        slice_(slice),
        number_(blocks_before_window(n, k) + slice - k * slices_per_window),
        v_{reflectors_of_sweep(matrix, n, slice * slice_rows - k * bandwidth - 1) + k * bandwidth, 1,
           -matrix.column_step - 1} {}

  [[nodiscard]] BATCHEIG_DEVICE bool stores(int row, int column) const {
    return block_stores(n_, k_, slice_, row, column);
  }

  /// For the block of the slice above, V starts this much later and U span_entries earlier.
  BATCHEIG_DEVICE static int v_step(View<T> matrix) { return slice_rows * matrix.column_step; }

  [[nodiscard]] BATCHEIG_DEVICE T* v(int row, int column) const { return v_.address(row, column); }
  [[nodiscard]] BATCHEIG_DEVICE T* u(const SweepScratch<T>& scratch) const {
    return scratch.updates + number_ * span_entries;
  }

 private:
  int n_;
  int k_;
  int slice_;
  int number_;
  View<T> v_;
};

}  // namespace batcheig::kernels
