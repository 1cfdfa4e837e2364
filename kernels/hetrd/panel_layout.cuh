// What the blocks that reduce a panel share.
#pragma once

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

inline constexpr int panel_threads = 256;
inline constexpr int panel_warps = panel_threads / warp_size;
inline constexpr int max_panel_width = 32;
inline constexpr int max_block_group_size = 160;

/// A warp multiplies by tiles of this order.
inline constexpr int symv_tile_size = row_padding;

/// The scratch of hetrd.
template <class T>
struct PanelScratch {
  int ld;
  View<T> panel;        ///< v_0, w_0, v_1, w_1 and so on: the trailing matrix still lacks -= v w^H + w v^H for each.
  View<T> terms;        ///< Row i holds the terms of (A v)_i, one from each tile in its row and its column.
  View<T> dot_terms;    ///< Row k holds the terms of (panel^H v)_k, one from each row of tiles.
  Real<T>* form_terms;  ///< The terms of v^H A v, one from each block.
  T* column;            ///< The next one to reduce, up to date.

  template <class Memory>
  BATCHEIG_HOST_DEVICE PanelScratch(Memory& memory, int n)
      : ld(round_up(n, symv_tile_size)),
        panel(column_major(memory.template take<T>(ld * 2 * max_panel_width), ld)),
        terms(column_major(memory.template take<T>(ld * (ld / symv_tile_size + 1)), ld)),
        dot_terms(
            column_major(memory.template take<T>(2 * max_panel_width * (ld / symv_tile_size)), 2 * max_panel_width)),
        form_terms(memory.template take<Real<T>>(max_block_group_size)),
        column(memory.template take<T>(ld)) {}
};

template <class T>
struct PanelShared {
  T* dots;  ///< panel^H v.
  T* head;  ///< The conjugate of the panel's row on the diagonal.
  T* column_top;
  Real<T>* form_slots;
  Real<T>* norm_slots;
  T* v;
  T* kept_tiles;  ///< The rest of shared memory.

  template <class Memory>
  BATCHEIG_HOST_DEVICE PanelShared(Memory& memory, int n)
      : dots(memory.template take<T>(2 * max_panel_width)),
        head(memory.template take<T>(2 * max_panel_width)),
        column_top(memory.template take<T>(2)),
        form_slots(memory.template take<Real<T>>(panel_warps)),
        norm_slots(memory.template take<Real<T>>(panel_warps)),
        v(memory.template take<T>(round_up(n, symv_tile_size))),
        kept_tiles(memory.template take<T>(0)) {}
};

}  // namespace batcheig::kernels
