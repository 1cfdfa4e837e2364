// The product of two matrices, a tile for each block.
#pragma once

#include <type_traits>

#include "kernels/gemm/tile.cuh"

namespace batcheig::kernels {

template <class T>
struct Operand {
  View<T> entries;
  bool lower = false;  ///< If so, what lies above the diagonal is not read and counts as zero.

  [[nodiscard]] BATCHEIG_DEVICE bool stores(int row, int column) const { return !lower || row >= column; }
};

/// result = left right, or left^H right, of rows x columns. The operands are best stored by columns.
template <class T>
struct MatrixProduct {
  Operand<T> result;  ///< If it is `lower`, tiles above the diagonal are left out.
  Operand<T> left;
  Operand<T> right;
  int rows;
  int columns;
  int depth;
};

/// For products of at most this size.
template <class T>
LaunchShape product_launch(int rows, int columns, int problems) {
  return tile_launch<T>(ceil_div(rows, tile_rows) * ceil_div(columns, tile_columns<T>), problems);
}

/// TF32 parts lose the last bit of a number. These products also serve the smallest orders, whose gates leave no room
/// for that, and must keep the eigenvalues of a diagonal matrix exact.
template <bool ConjugateLeft, class T, class Left, class Right>
BATCHEIG_DEVICE void multiply_with_fma(Tile<T>& tile, Left left, Right right) {
  BATCHEIG_UNROLL_BY(4)
  for (int k = 0; k < chunk_depth; ++k) {
    tile.for_each(
        [&](T& sum, int i, int j) { add_product(sum, ConjugateLeft ? conj(left(i, k)) : left(i, k), right(j, k)); });
  }
}

template <bool AdjointLeft, class T>
BATCHEIG_DEVICE void multiply_tile(const MatrixProduct<T>& product) {
  constexpr Along order = AdjointLeft ? Along::depth : Along::outer;
  const int row_tiles = ceil_div(product.rows, tile_rows);
  const int top = hw::block_x() % row_tiles * tile_rows;
  const int left = hw::block_x() / row_tiles * tile_columns<T>;
  const int rows = product.rows - top;
  const int columns = product.columns - left;
  if (columns <= 0 || !product.result.stores(top + tile_rows - 1, left)) return;

  // Triangular operands leave only the terms [begin, end) of the tile's sums.
  const int begin = greater(product.right.lower ? left : 0, product.left.lower && AdjointLeft ? top : 0);
  const int end = product.left.lower && !AdjointLeft ? lesser(top + tile_rows, product.depth) : product.depth;
  const View<T> left_entries = AdjointLeft ? product.left.entries.transposed() : product.left.entries;

  const auto buffers = lay_out_shared<TileBuffers<T>>();
  const auto fetch = [&](int chunk) {
    const int start = begin + chunk * chunk_depth;
    buffers.template left<order>(chunk).fetch(left_entries.from(top, start), [&](int i, int k) {
      return i < rows && start + k < end &&
             (AdjointLeft ? product.left.stores(start + k, top + i) : product.left.stores(top + i, start + k));
    });
    buffers.template right<Along::depth>(chunk).fetch(
        product.right.entries.from(start, left).transposed(),
        [&](int j, int k) { return j < columns && start + k < end && product.right.stores(start + k, left + j); });
  };
  Tile<T> tile{};
  for_each_chunk(ceil_div(end - begin, chunk_depth), fetch, [&](int chunk) {
    if (warp() * tile.warp_columns >= columns) return;
    const auto a = buffers.template left<order>(chunk);
    const auto b = buffers.template right<Along::depth>(chunk);
    if constexpr (std::is_same_v<Real<T>, float>) {
      multiply_with_fma<AdjointLeft>(tile, a, b);
    } else {
      multiply_chunks<Product{.conjugate_left = AdjointLeft}>(tile, a, b, 0, rows);
    }
  });
  tile.store(product.result.entries.from(top, left), rows, columns);
}

}  // namespace batcheig::kernels
