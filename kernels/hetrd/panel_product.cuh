// The pass over the trailing triangle that each column of a panel needs, and which bounds the speed of hetrd.
#pragma once

#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/hetrd/block_group.cuh"
#include "kernels/hetrd/symv_tile.cuh"

namespace batcheig::kernels {

/// Tiles are numbered from the matrix's last corner, so each keeps its number, and its warp, as the matrix shrinks.
/// The matrix does not change during a panel, so the lowest numbers stay on chip.
struct TileCaching {
  int in_shared;      ///< Tiles for each block.
  int streamed_from;  ///< The tiles from this number on are asked to leave the L2 cache first.
};

template <class T>
struct PanelProduct {
  View<T> matrix;
  int n;
  const PanelScratch<T>& scratch;
  const PanelShared<T>& shared;
  TileCaching caching;

  /// Writes the terms of A v and of panel^H v for reflector j, which has `panel_columns` before it. Returns the warp's
  /// part of v^H A v.
  [[nodiscard]] BATCHEIG_DEVICE Real<T> multiply(int j, int panel_columns) const {
    const int last = scratch.ld / symv_tile_size - 1;
    const int rows_of_tiles = last + 1 - (j + 1) / symv_tile_size;
    const int matrix_tiles = triangular(rows_of_tiles);
    const int tiles = matrix_tiles + rows_of_tiles * ceil_div(panel_columns, symv_tile_size);
    const int turns = ceil_div(tiles - BlockGroup::warp_rank(), BlockGroup::warps());
    const bool backwards = j % 2 == 1;  // Starts on what the last column left in the L2 cache.

    Real<T> half_form = 0;
    BATCHEIG_UNROLL_BY(1)
    for (int step = 0; step < turns; ++step) {
      const int turn = backwards ? turns - 1 - step : step;
      const int number = turn * BlockGroup::warps() + BlockGroup::warp_rank();
      const bool of_matrix = number < matrix_tiles;
      const TrianglePlace place =
          of_matrix ? matrix_place(number, last) : panel_place(number - matrix_tiles, last, rows_of_tiles);
      const int top = place.row * symv_tile_size;
      const int left = place.column * symv_tile_size;
      const int slot = turn * panel_warps + warp();
      const bool kept = of_matrix && slot < caching.in_shared;

      SymvTile<T> tile;
      if (kept && panel_columns > 0) {
        tile.restore(shared.kept_tiles + slot * tile.entries);
      } else {
        const View<T> from = (of_matrix ? matrix : scratch.panel).from(top, left);
        const int begin = of_matrix ? j + 1 - left : 0;
        const int end = (of_matrix ? n : panel_columns) - left;
        if (of_matrix && top == left) {
          tile.template read<true, false>(from, begin, end);
        } else if (kept || (of_matrix && number >= caching.streamed_from)) {
          tile.template read<false, true>(from, begin, end);
        } else {
          tile.template read<false, false>(from, begin, end);
        }
        if (kept) tile.save(shared.kept_tiles + slot * tile.entries);
      }
      const SymvSums<T> sums = tile.multiply(shared.v + top, shared.v + (of_matrix ? left : top));
      if (of_matrix) {
        scratch.terms(top + tile.summed_row(), place.column) = sums.of_row;
        scratch.terms(left + tile.summed_column(), place.row + 1) = sums.of_column;
        half_form += real_dot(shared.v[top + tile.summed_row()], sums.of_row);
      } else {
        scratch.dot_terms(left + tile.summed_column(), place.row) = sums.of_column;
      }
    }
    return 2 * sum_over_lanes(half_form);
  }

  BATCHEIG_DEVICE static TrianglePlace matrix_place(int number, int last) {
    const TrianglePlace from_corner = triangle_place(number);
    return {last - from_corner.row + from_corner.column, last - from_corner.row};
  }

  BATCHEIG_DEVICE static TrianglePlace panel_place(int number, int last, int rows_of_tiles) {
    static_assert(2 * max_panel_width == 2 * symv_tile_size);
    return number < rows_of_tiles ? TrianglePlace{last - number, 0} : TrianglePlace{last + rows_of_tiles - number, 1};
  }
};

}  // namespace batcheig::kernels
