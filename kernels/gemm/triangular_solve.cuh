// Triangular solves on tiles. The diagonal is done by true substitution: multiplying by inverted diagonal blocks is
// not backward stable when neighbouring basis functions are nearly dependent.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/gemm/tile.cuh"

namespace batcheig::kernels {

/// Solves rows [16 Index, 16 Index + 16) of the tile with the diagonal square of a chunk of a lower triangular matrix.
template <int Index, bool Conjugate, class T, int Columns, class Left, class Invert>
BATCHEIG_DEVICE void substitute(Tile<T, Columns>& tile, Left lower, Invert invert) {
  constexpr int end = 2 * Index + 2;
  BATCHEIG_UNROLL
  for (int slice = 2 * Index; slice < end; ++slice) {
    const int first_depth = slice % 2 * 8;
    const int own = lane() / 4;
    const auto inverse = invert(lower(tile.row(slice), first_depth + own));
    BATCHEIG_UNROLL_BY(2)
    for (int pivot = 0; pivot < 8; ++pivot) {
      const T beside = own > pivot ? conj_if(Conjugate, lower(tile.row(slice), first_depth + pivot)) : T{};
      const T below = conj_if(Conjugate, lower(tile.row(end - 1), first_depth + pivot));
      BATCHEIG_UNROLL
      for (int c = 0; c < tile.lane_columns; ++c) {
        const T solution = from_lane(tile.entry[slice][c] * inverse, 4 * pivot + lane() % 4);
        subtract_product(tile.entry[slice][c], beside, solution);
        if (slice + 1 < end) subtract_product(tile.entry[end - 1][c], below, solution);
      }
    }
    BATCHEIG_UNROLL
    for (int c = 0; c < tile.lane_columns; ++c) tile.entry[slice][c] = tile.entry[slice][c] * inverse;
  }
}

/// Makes the solved rows of chunk `index` of a diagonal tile, leaves them in `right`, and lets them act on the rows
/// below as any other chunk does.
template <bool Conjugate, class T, int Columns, class Left, class Right, class Invert>
BATCHEIG_DEVICE void solve_diagonal_chunk(Tile<T, Columns>& tile, int index, Left lower, Right right, Invert invert) {
  static_switch<0, chunks_per_tile>(index, [&](auto constant) {
    constexpr int first = 2 * decltype(constant)::value;
    substitute<decltype(constant)::value, Conjugate>(tile, lower, invert);
    BATCHEIG_UNROLL
    for (int c = 0; c < tile.lane_columns; ++c) {
      right(tile.column(c), tile.row(0)) = tile.entry[first][c];
      right(tile.column(c), tile.row(1)) = tile.entry[first + 1][c];
    }
  });
  hw::sync_warp();
}

/// A lower triangular matrix of order n, as the left factor of a product.
template <class T, Along Order, bool Conjugate>
struct LowerTriangle {
  View<T> entries;
  int n;
};

/// Turns rows [top, top + 64) of a right-hand side, given in the tile, into those of the solution X. Earlier rows of X
/// are read from `solved`. invert(diagonal entry) gives what to multiply its row by, and must be finite at zero.
/// The tile's rows are also left in the right chunks of the buffers, up to the end of their last chunk.
template <class T, int Columns, Along Order, bool Conjugate, class Invert>
BATCHEIG_DEVICE void solve_tile(Tile<T, Columns>& tile, LowerTriangle<T, Order, Conjugate> lower, int top,
                                View<T> solved, int columns, Invert invert) {
  const auto buffers = lay_out_shared<TileBuffers<T, Columns>>();
  const int rows = lesser(tile_rows, lower.n - top);
  const int earlier = top / chunk_depth;
  const auto fetch = [&](int chunk) {
    const int start = chunk * chunk_depth;
    buffers.template left<Order>(chunk).fetch(lower.entries.from(top, start),
                                              [=](int i, int k) { return i < rows && top + i >= start + k; });
    if (chunk >= earlier) return;
    buffers.template right<Along::depth>(chunk).fetch(solved.from(start, 0).transposed(), columns, chunk_depth);
  };
  for_each_chunk(earlier + ceil_div(rows, chunk_depth), fetch, [&](int chunk) {
    if (warp() * tile.warp_columns >= columns) return;
    const auto left = buffers.template left<Order>(chunk);
    const auto right = buffers.template right<Along::depth>(chunk);
    if (chunk >= earlier) solve_diagonal_chunk<Conjugate>(tile, chunk - earlier, left, right, invert);
    multiply_chunks<Product{.subtract = true, .conjugate_left = Conjugate}>(tile, left, right,
                                                                            (chunk + 1 - earlier) * chunk_depth, rows);
  });
}

/// For the diagonal of a Cholesky factor, which is real and positive.
struct InvertPositive {
  template <class T>
  BATCHEIG_DEVICE Real<T> operator()(T diagonal) const {
    return real(diagonal) > 0 ? reciprocal(real(diagonal)) : 0;
  }
};

/// Solves for the block's column panel of at most Columns columns. `rhs` and `solution` may be the same.
template <int Columns, class T, Along Order, bool Conjugate>
BATCHEIG_DEVICE void solve_column_panel(LowerTriangle<T, Order, Conjugate> lower, View<T> rhs, bool conjugate_rhs,
                                        View<T> solution, int columns) {
  for (int top = 0; top < lower.n; top += tile_rows) {
    Tile<T, Columns> tile;
    tile.load(rhs.from(top, 0), lower.n - top, columns);
    if (conjugate_rhs) tile.conjugate();
    solve_tile(tile, lower, top, solution, columns, InvertPositive{});
    tile.store(solution.from(top, 0), lower.n - top, columns);
  }
}

}  // namespace batcheig::kernels
