// Y = Q S, 64 reflectors at a time. With their vectors as the columns of V, in the order in which they act, a block
// of reflectors is I - V G^-1 V^H, where G is the strict lower triangle of V^H V with 1 / tau on its diagonal.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

static_assert(reflector_block == tile_rows);

/// Reflectors [start, start + count), on the rows from `top` on. The last one acts first, so it is number 0 here.
template <class T>
struct ReflectorBlock {
  int count;
  int top;
  int rows;
  View<T> vectors;    ///< Indexed (reflector, row).
  View<T> couplings;  ///< G, but with tau itself on the diagonal: it may be zero.

  BATCHEIG_DEVICE ReflectorBlock(const ProblemDescriptor<T>& problem, int start, int offset)
      : count(lesser(reflector_block, problem.n - offset - start)),
        top(start + offset - 1),
        rows(problem.n - top),
        vectors(workspace_of(problem).matrix.from(top, start).transposed().upside_down(count)),
        couplings(scratch_of<BackTransform<T>>(problem).couplings.from(0, start)) {}

  [[nodiscard]] BATCHEIG_DEVICE bool stores(int reflector, int row) const {
    return reflector < count && row < rows && row + reflector >= count;
  }

  /// Fetches a chunk of rows of the vectors from `first` on.
  template <class Target>
  BATCHEIG_DEVICE void fetch_rows(Target target, int first, int chunk) const {
    const int row = chunk * chunk_depth;
    target.fetch(vectors.from(first, row), [&](int k, int i) { return stores(first + k, row + i); });
  }
};

/// V^H X, where fetch_x(target, chunk) fetches rows of X.
template <int Columns, class T, class Fetch>
BATCHEIG_DEVICE Tile<T, Columns> project(const ReflectorBlock<T>& block, int columns, Fetch fetch_x) {
  const auto buffers = lay_out_shared<TileBuffers<T, Columns>>();
  const auto fetch = [&](int chunk) {
    block.fetch_rows(buffers.template left<Along::depth>(chunk), 0, chunk);
    fetch_x(buffers.template right<Along::depth>(chunk), chunk);
  };
  Tile<T, Columns> tile{};
  for_each_chunk(ceil_div(block.rows, chunk_depth), fetch, [&](int chunk) {
    if (warp() * tile.warp_columns >= columns) return;
    const int first_nonzero = (block.count - (chunk + 1) * chunk_depth) & -chunk_depth;
    multiply_chunks<Product{.conjugate_left = true}>(tile, buffers.template left<Along::depth>(chunk),
                                                     buffers.template right<Along::depth>(chunk), first_nonzero,
                                                     block.count);
  });
  return tile;
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void couple_reflectors(const ProblemDescriptor<T>* problems, int offset) {
  constexpr int per_block = reflector_block / tile_columns<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int start = hw::block_x() / per_block * reflector_block;
  const int left = hw::block_x() % per_block * tile_columns<T>;
  if (start + left >= problem.n - offset || has_failed(problem)) return;
  const ReflectorBlock<T> block(problem, start, offset);
  const T* tau = workspace_of(problem).tau + start;

  project<tile_columns<T>>(block, block.count - left, [&](auto target, int chunk) {
    block.fetch_rows(target, left, chunk);
  }).for_each([&](T& product, int i, int j) {
    if (i < block.count && i >= left + j)
      block.couplings(i, left + j) = i == left + j ? tau[block.count - 1 - i] : product;
  });
}

/// column panel -= V W, where solve_tile has left W in the buffers.
template <int Columns, class T>
BATCHEIG_DEVICE void subtract_reflected(const ReflectorBlock<T>& block, View<T> panel, int columns) {
  const auto buffers = lay_out_shared<TileBuffers<T, Columns>>();
  const int depth_chunks = ceil_div(block.count, chunk_depth);
  for (int top = 0; top < block.rows; top += tile_rows) {
    Tile<T, Columns> tile;
    tile.load(panel.from(top, 0), block.rows - top, columns);
    const auto fetch = [&](int chunk) {
      const int first = chunk * chunk_depth;
      buffers.template left<Along::outer>(chunk).fetch(block.vectors.from(first, top).transposed(),
                                                       [&](int i, int k) { return block.stores(first + k, top + i); });
    };
    for_each_chunk(depth_chunks, fetch, [&](int chunk) {
      if (warp() * tile.warp_columns >= columns) return;
      const int first_nonzero = (block.count - top - (chunk + 1) * chunk_depth) & -chunk_depth;
      multiply_chunks<Product{.subtract = true}>(tile, buffers.template left<Along::outer>(chunk),
                                                 buffers.template right<Along::depth>(chunk), first_nonzero,
                                                 block.rows - top);
    });
    tile.store(panel.from(top, 0), block.rows - top, columns);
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

/// A block takes a column panel of eigenvectors through all the reflectors.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void reflect_column_panel(const ProblemDescriptor<T>* problems, int offset, bool widen) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int n = problem.n;
  const int left = hw::block_x() * Columns;
  if (left >= problem.pairs || !has_eigenpairs(problem)) return;
  const int columns = lesser(Columns, problem.pairs - left);
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors.from(0, left);
  if (widen) {
    widen_panel<Columns>(column_major(hw::in_global(problem.eigenpairs) + problem.pairs, n).from(0, left), vectors, n,
                         columns);
  }

  for (int start = round_up(n - offset, reflector_block) - reflector_block; start >= 0; start -= reflector_block) {
    const ReflectorBlock<T> block(problem, start, offset);
    const View<T> panel = vectors.from(block.top, 0);
    Tile<T, Columns> weights = project<Columns>(block, columns, [&](auto target, int chunk) {
      target.fetch(panel.from(chunk * chunk_depth, 0).transposed(), columns, block.rows - chunk * chunk_depth);
    });
    solve_tile(weights, LowerTriangle<T, Along::outer, false>{block.couplings, block.count}, 0, panel, columns,
               [](T tau) { return tau; });
    subtract_reflected<Columns>(block, panel, columns);
  }
}

template <class T>
void reflect(const Group<T>& group, int offset, bool widen) {
  hw::launch(couple_reflectors<T>, tile_launch<T>(ceil_div(group.largest_n, tile_columns<T>), group.size), group.queue,
             group.table, offset);
  with_column_panels(group, group.most_pairs, [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
    hw::launch(reflect_column_panel<T, Columns>, panels, group.queue, group.table, offset, widen);
  });
}

}  // namespace

template <class T>
void unmtr(const Group<T>& group) {
  reflect(group, 1, true);
}

template <class T>
void apply_reflectors(const Group<T>& group, int offset) {
  reflect(group, offset, false);
}

#define BATCHEIG_INSTANTIATE(T) template void apply_reflectors(const Group<T>&, int);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(unmtr)

}  // namespace batcheig::kernels
