// How the kernels that only move entries cover a matrix.
#pragma once

#include "kernels/common/indices.cuh"

namespace batcheig::kernels {

inline constexpr int copy_tile_size = 32;
inline constexpr int copy_threads = 256;

/// The square of a matrix that this block covers.
struct CopyTile {
  int top;
  int left;

  /// Blocks count down the columns of a grid that is `tile_count` high.
  BATCHEIG_DEVICE explicit CopyTile(int tile_count)
      : top(hw::block_x() % tile_count * copy_tile_size), left(hw::block_x() / tile_count * copy_tile_size) {}

  /// Calls visit(row, column). A warp takes 8 x 4 entries, which fills whole sectors of a matrix and of its transpose.
  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) const {
    BATCHEIG_UNROLL
    for (int offset = 0; offset < copy_tile_size; offset += 8)
      visit(top + offset + lane() % 8, left + hw::thread() / 8);
  }
};

}  // namespace batcheig::kernels
