// C -= X Y^H on the lower triangle of a Hermitian matrix.
#pragma once

#include "kernels/gemm/tile.cuh"

namespace batcheig::kernels {

/// The blocks that cover a matrix of this order.
template <class T>
int hermitian_update_tiles(int order) {
  return triangular(ceil_div(order, tile_rows)) * (tile_rows / tile_columns<T>);
}

/// The first row and column of this block's tile, among hermitian_update_tiles.
template <class T>
BATCHEIG_DEVICE TrianglePlace hermitian_tile_corner() {
  constexpr int per_square = tile_rows / tile_columns<T>;
  const TrianglePlace square = triangle_place(hw::block_x() / per_square);
  return {square.row * tile_rows, square.column * tile_rows + hw::block_x() % per_square * tile_columns<T>};
}

/// Updates this block's tile. x(chunk) and y(chunk) give 16 columns each of X and Y.
template <class T, class X, class Y>
BATCHEIG_DEVICE void update_hermitian_tile(View<T> c, int order, int chunks, X x, Y y,
                                           TrianglePlace place = hermitian_tile_corner<T>()) {
  const int top = place.row;
  const int left = place.column;
  if (top >= order || left >= order) return;
  const auto in_triangle = [=](int i, int j) { return top + i < order && top + i >= left + j; };
  const View<T> corner = c.from(top, left);

  Tile<T> tile;
  tile.for_each([&](T& entry, int i, int j) { entry = in_triangle(i, j) ? corner(i, j) : T{}; });
  const auto buffers = lay_out_shared<TileBuffers<T>>();
  const auto fetch = [&](int chunk) {
    buffers.template left<Along::outer>(chunk).fetch(x(chunk).from(top, 0), order - top, chunk_depth);
    buffers.template right<Along::outer>(chunk).fetch(y(chunk).from(left, 0), order - left, chunk_depth);
  };
  const int first_row = (left - top + warp() * tile.warp_columns) & -chunk_depth;
  for_each_chunk(chunks, fetch, [&](int chunk) {
    multiply_chunks<Product{.subtract = true, .conjugate_right = true}>(
        tile, buffers.template left<Along::outer>(chunk), buffers.template right<Along::outer>(chunk), first_row,
        order - top);
  });
  tile.for_each([&](T& entry, int i, int j) {
    if (in_triangle(i, j)) corner(i, j) = entry;
  });
}

}  // namespace batcheig::kernels
