// A thread block takes a column panel of vectors through all the reflectors, 64 at a time, and keeps W on chip.
#pragma once

#include "kernels/gemm/column_panels.cuh"
#include "kernels/unmtr/reflector_block.cuh"

namespace batcheig::kernels {

static_assert(reflector_block == tile_rows);

/// S, as stedc leaves it.
template <class T>
BATCHEIG_DEVICE View<Real<T>> tridiagonal_vectors(const ProblemDescriptor<T>& problem) {
  return column_major(hw::in_global(problem.eigenpairs) + problem.pairs, problem.n);
}

/// V with its columns in the order in which they act, which makes G lower triangular.
template <class T>
struct ReversedVectors {
  int count;
  int rows;
  int first_row;    ///< That of the reflector that acts first.
  View<T> entries;  ///< Indexed (reflector, row).

  BATCHEIG_DEVICE explicit ReversedVectors(const ReflectorBlock<T>& block)
      : count(block.count),
        rows(block.rows),
        first_row(block.shape.first_row + count - 1),
        entries(block.vectors.transposed().upside_down(count)) {}

  [[nodiscard]] BATCHEIG_DEVICE bool stores(int reflector, int row) const {
    return reflector < count && row < rows && row + reflector >= first_row;
  }

  /// Fetches a chunk of rows of the vectors from `first` on.
  template <class Target>
  BATCHEIG_DEVICE void fetch_rows(Target target, int first, int chunk) const {
    const int top = chunk * chunk_depth;
    target.fetch(entries.from(first, top), [&](int k, int i) { return stores(first + k, top + i); });
  }
};

/// V^H X, where fetch_x(target, chunk) fetches rows of X.
template <int Columns, class T, class Fetch>
BATCHEIG_DEVICE Tile<T, Columns> project_panel(const ReversedVectors<T>& v, int columns, Fetch fetch_x) {
  const auto buffers = lay_out_shared<TileBuffers<T, Columns>>();
  const auto fetch = [&](int chunk) {
    v.fetch_rows(buffers.template left<Along::depth>(chunk), 0, chunk);
    fetch_x(buffers.template right<Along::depth>(chunk), chunk);
  };
  Tile<T, Columns> tile{};
  for_each_chunk(ceil_div(v.rows, chunk_depth), fetch, [&](int chunk) {
    if (warp() * tile.warp_columns >= columns) return;
    const int first_nonzero = (v.first_row + 1 - (chunk + 1) * chunk_depth) & -chunk_depth;
    multiply_chunks<Product{.conjugate_left = true}>(tile, buffers.template left<Along::depth>(chunk),
                                                     buffers.template right<Along::depth>(chunk), first_nonzero,
                                                     v.count);
  });
  return tile;
}

/// G, for every block.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void couple_in_small_tiles(const ProblemDescriptor<T>* problems, int offset) {
  constexpr int per_block = reflector_block / tile_columns<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const ReflectorBlock<T> block(problem, {offset, reflector_block}, hw::block_x() / per_block);
  const int left = hw::block_x() % per_block * tile_columns<T>;
  if (left >= block.count || has_failed(problem)) return;
  const ReversedVectors<T> v(block);
  const View<T> couplings = block.reversed_couplings().entries;
  const T* tau = workspace_of(problem).tau + block.start;
  project_panel<tile_columns<T>>(v, v.count - left, [&](auto target, int chunk) {
    v.fetch_rows(target, left, chunk);
  }).for_each([&](T& product, int i, int j) {
    if (i < v.count && i >= left + j) couplings(i, left + j) = i == left + j ? tau[v.count - 1 - i] : product;
  });
}

/// panel -= V W, where solve_tile has left W in the buffers.
template <int Columns, class T>
BATCHEIG_DEVICE void subtract_reflected(const ReversedVectors<T>& v, View<T> panel, int columns) {
  const auto buffers = lay_out_shared<TileBuffers<T, Columns>>();
  const int depth_chunks = ceil_div(v.count, chunk_depth);
  for (int top = 0; top < v.rows; top += tile_rows) {
    Tile<T, Columns> tile;
    tile.load(panel.from(top, 0), v.rows - top, columns);
    const auto fetch = [&](int chunk) {
      const int first = chunk * chunk_depth;
      buffers.template left<Along::outer>(chunk).fetch(v.entries.from(first, top).transposed(),
                                                       [&](int i, int k) { return v.stores(first + k, top + i); });
    };
    for_each_chunk(depth_chunks, fetch, [&](int chunk) {
      if (warp() * tile.warp_columns >= columns) return;
      const int first_nonzero = (v.first_row + 1 - top - (chunk + 1) * chunk_depth) & -chunk_depth;
      multiply_chunks<Product{.subtract = true}>(tile, buffers.template left<Along::outer>(chunk),
                                                 buffers.template right<Along::depth>(chunk), first_nonzero,
                                                 v.rows - top);
    });
    tile.store(panel.from(top, 0), v.rows - top, columns);
  }
}

template <int Columns, class T>
BATCHEIG_DEVICE void widen_panel(View<Real<T>> from, View<T> to, int rows, int columns) {
  for (int top = 0; top < rows; top += tile_rows) {
    Tile<T, Columns> tile;
    tile.for_each([&](T& x, int i, int j) { x = from_real<T>(top + i < rows && j < columns ? from(top + i, j) : 0); });
    tile.store(to.from(top, 0), rows - top, columns);
  }
}

/// With `widen`, the vectors start as those of stedc.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void reflect_column_panel(const ProblemDescriptor<T>* problems, int offset, bool widen) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int left = hw::block_x() * Columns;
  if (left >= problem.pairs || !has_eigenpairs(problem)) return;
  const int columns = lesser(Columns, problem.pairs - left);
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors.from(0, left);
  if (widen) widen_panel<Columns>(tridiagonal_vectors(problem).from(0, left), vectors, problem.n, columns);
  for (int index = ceil_div(problem.n - offset, reflector_block) - 1; index >= 0; --index) {
    const ReflectorBlock<T> block(problem, {offset, reflector_block}, index);
    const ReversedVectors<T> v(block);
    const View<T> panel = vectors.from(block.top, 0);
    Tile<T, Columns> weights = project_panel<Columns>(v, columns, [&](auto target, int chunk) {
      target.fetch(panel.from(chunk * chunk_depth, 0).transposed(), columns, v.rows - chunk * chunk_depth);
    });
    solve_tile(weights, block.reversed_couplings(), 0, panel, columns, StoredInverse{});
    subtract_reflected<Columns>(v, panel, columns);
  }
}

}  // namespace batcheig::kernels
