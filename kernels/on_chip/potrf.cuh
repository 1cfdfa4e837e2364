// B = L L^H in shared memory, a column of L's tiles at a time.
#pragma once

#include "kernels/on_chip/shared_triangle.cuh"

namespace batcheig::kernels {

/// A warp's first lanes repeat the rows of the diagonal tile, which spares a barrier. The others have rows below it.
inline constexpr int panel_rows_per_warp = warp_size - fragment_order;

template <class T>
struct PotrfPanels {
  int* failures;             ///< A bit for each pivot of the panel that is not positive.
  SharedTiles<T> l;          ///< Below the diagonal tile.
  SharedTiles<T> exchanges;  ///< In which a warp's first lanes tell the others of their columns.

  template <class Memory>
  BATCHEIG_HOST_DEVICE PotrfPanels(Memory& memory, int n)
      : failures(memory.template take<int>(1)),
        l(memory, tiles_of(n)),
        exchanges(memory, ceil_div(n, panel_rows_per_warp)) {}
};

/// Turns this lane's row of a panel into that of L. Returns a bit for each pivot that is not positive.
template <class T>
BATCHEIG_DEVICE int eliminate(T (&row)[fragment_order], T* exchange) {
  int failures = 0;
  Real<T> pivot = from_lane(real(row[0]), 0);
  BATCHEIG_UNROLL
  for (int k = 0; k < fragment_order; ++k) {
    // A complex double takes four shuffles, but only one load.
    constexpr bool shuffles = sizeof(T) < 16;
    if constexpr (!shuffles) {
      if (lane() < fragment_order) exchange[k * fragment_order + lane()] = row[k];
      hw::sync_warp();
    }
    const T own = row[k];
    const Real<T> inverse = reciprocal(pivot);
    const T multiplier = own * inverse;
    failures |= int{!(pivot >= Limits<Real<T>>::smallest)} << k;
    row[k] = (lane() == k ? from_real<T>(pivot) : own) * inverse_root(pivot);
    BATCHEIG_UNROLL
    for (int j = k + 1; j < fragment_order; ++j) {
      const T in_row_j = shuffles ? from_lane(own, j) : exchange[k * fragment_order + j];
      // Every lane updates the next pivot for itself, so that no shuffle lies between one reciprocal and the next.
      if (j == k + 1) pivot = from_lane(real(row[j]), j) - abs_squared(in_row_j) * inverse;
      subtract_product(row[j], multiplier, conj(in_row_j));
    }
  }
  return failures;
}

/// Writes column k of L's tiles to `out` and to the panel.
template <class T>
BATCHEIG_DEVICE void factor_tile_column(const SharedTriangle<T>& b, int k, const PotrfPanels<T>& panels, View<T> out) {
  const int left = k * fragment_order;
  const int skipped = warp() * panel_rows_per_warp;
  if (warp() > 0 && left + fragment_order + skipped >= b.n) return;
  const bool is_below = lane() >= fragment_order;
  const int row = left + lane() + (is_below ? skipped : 0);
  const int i = row / fragment_order;
  const int row_in_tile = lane() % fragment_order;
  const AccumulatorTile<T> tile = b.tile(k, lesser(i, b.tiles - 1));

  T entries[fragment_order];
  BATCHEIG_UNROLL
  for (int j = 0; j < fragment_order; ++j) entries[j] = conj(tile.get(tile.place(j, row_in_tile)));
  const int failures = eliminate(entries, panels.exchanges[warp()].entries);
  if (hw::thread() == 0) *panels.failures = failures;
  const bool is_in_panel = is_below && i < b.tiles;
  const int columns_to_write = row < b.n && (is_below || warp() == 0) ? row - left + 1 : 0;
  BATCHEIG_UNROLL
  for (int j = 0; j < fragment_order; ++j) {
    if (is_in_panel) panels.l[i](row_in_tile, j) = entries[j];
    if (j < columns_to_write) out(row, left + j) = entries[j];
  }
}

/// Writes L to `out`. Returns the order of the first leading minor that is not positive, or zero. `b` must be padded
/// with ones, and the block must have met since it was written. Needs a warp for every three rows of tiles.
template <class T>
BATCHEIG_DEVICE int factor_cholesky(const SharedTriangle<T>& b, const PotrfPanels<T>& panels, View<T> out) {
  for (int k = 0; k < b.tiles; ++k) {
    factor_tile_column(b, k, panels, out);
    hw::sync_block();
    if (*panels.failures != 0) return k * fragment_order + hw::lowest_set_bit(*panels.failures) + 1;
    for (int i = k + 1 + warp(); i < b.tiles; i += warps()) {
      const Fragment<T> minus_l = -panels.l[i].load();
      b.update_row(i, i, [&](Fragment<T>& x, int j) { add_product_with_adjoint(x, minus_l, panels.l[j].load()); });
    }
    hw::sync_block();
  }
  return 0;
}

}  // namespace batcheig::kernels
