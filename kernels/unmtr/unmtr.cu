// Y = Q S, a block of reflectors at a time, from the last one back: W = G^-1 V^H Y, and then Y -= V W.
// Each of these steps is a launch over the whole GPU, unless column panels can keep it busy by themselves.
#include "kernels/gemm/gemm.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/stages.hpp"
#include "kernels/unmtr/column_panel.cuh"

namespace batcheig::kernels {
namespace {

/// Y = S.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void widen_vectors(const ProblemDescriptor<T>* problems, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  const int n = problem.n;
  const int pairs = problem.pairs;
  if (tile.top >= n || tile.left >= pairs || has_failed(problem)) return;
  const View<Real<T>> from = tridiagonal_vectors(problem);
  const View<T> to = scratch_of<BackTransform<T>>(problem).vectors;
  Real<T> entries[copy_tile_size * copy_tile_size / copy_threads];  // Loads cannot pass the stores.
  Real<T>* entry = entries;
  tile.for_each([&](int row, int column) { *entry++ = row < n && column < pairs ? from(row, column) : 0; });
  entry = entries;
  tile.for_each([&](int row, int column) {
    if (row < n && column < pairs) to(row, column) = from_real<T>(*entry);
    ++entry;
  });
}

constexpr Product project_form{.conjugate_left = true};
constexpr Product subtract_form{.subtract = true};

/// G, for every block.
template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void couple_reflectors(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, ReflectorBlocking blocking) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const ReflectorBlock<T> block(problem, blocking, hw::block_x() / grid.tiles());
  GemmTile<T, Part::upper> tile(grid, hw::block_x() % grid.tiles(), block.count, block.count);
  if (tile.is_empty() || has_failed(problem)) return;
  const T* tau = workspace_of(problem).tau + block.start;
  tile.template multiply<project_form>(block.vectors, block.vectors, tile.top(), block.rows, block.shape, block.shape);
  tile.for_each_sum([&](int i, int j, T product) { block.couplings(i, j) = i == j ? tau[i] : product; });
}

struct Step {
  ReflectorBlocking blocking;
  int index;
  int most_terms;  ///< V^H Y has too few tiles to fill the GPU, so it is cut into terms, each a range of rows.
};

/// The terms of V^H Y, side by side. W takes the place of the first.
template <class T>
struct Weights {
  int terms;
  View<T> entries;

  BATCHEIG_DEVICE Weights(const ProblemDescriptor<T>& problem, Step step) {
    const auto scratch = scratch_of<BackTransform<T>>(problem);
    const int width = step.blocking.width(problem.n);
    terms = lesser(step.most_terms, scratch.weight_count / (width * problem.pairs));
    entries = column_major(scratch.weights, width);
  }
};

template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void project_vectors(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const ReflectorBlock<T> block(problem, step.blocking, step.index);
  GemmTile<T> tile(grid, hw::block_x() % grid.tiles(), block.count, problem.pairs);
  if (tile.is_empty() || !has_eigenpairs(problem)) return;
  const Weights<T> weights(problem, step);
  const int term = hw::block_x() / grid.tiles();
  if (term >= weights.terms) return;
  const int depth = round_up(ceil_div(block.rows - tile.top(), weights.terms), chunk_depth);
  const int begin = tile.top() + term * depth;
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors.from(block.top, 0);
  tile.template multiply<project_form>(block.vectors, vectors, begin, lesser(begin + depth, block.rows), block.shape);
  tile.store(weights.entries.from(0, term * problem.pairs));
}

/// Adds up the terms in a fixed order, and solves with G.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void solve_for_weights(const ProblemDescriptor<T>* problems, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const ReflectorBlock<T> block(problem, step.blocking, step.index);
  const int left = hw::block_x() * narrow_columns<T>;
  const int columns = problem.pairs - left;
  if (block.count <= 0 || columns <= 0 || !has_eigenpairs(problem)) return;
  const Weights<T> weights(problem, step);
  const View<T> reversed = weights.entries.from(0, left).upside_down(block.count);
  for (int top = 0; top < block.count; top += tile_rows) {
    Tile<T, narrow_columns<T>> tile{};
    BATCHEIG_UNROLL_BY(2)
    for (int term = 0; term < weights.terms; ++term) {
      const View<T> from = reversed.from(top, term * problem.pairs);
      tile.for_each([&](T& x, int i, int j) { x = x + (top + i < block.count && j < columns ? from(i, j) : T{}); });
    }
    solve_tile(tile, block.reversed_couplings(), top, reversed, columns, StoredInverse{});
    tile.store(reversed.from(top, 0), block.count - top, columns);
  }
}

template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void subtract_weighted(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const ReflectorBlock<T> block(problem, step.blocking, step.index);
  GemmTile<T> tile(grid, hw::block_x(), block.rows, problem.pairs);
  if (block.count <= 0 || tile.is_empty() || !has_eigenpairs(problem)) return;
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors.from(block.top, 0);
  tile.load(vectors);
  tile.template multiply<subtract_form>(block.vectors, Weights<T>(problem, step).entries, 0,
                                        lesser(block.count, tile.top() + gemm_rows<T>), block.shape);
  tile.store(vectors);
}

/// The number of terms that is done soonest, given that tiles run in waves.
int best_terms(int tiles, int rows, const DeviceLimits& limits) {
  const auto time = [&](int terms) {
    return ceil_div(tiles * terms, gemm_min_blocks * limits.multiprocessors) *
               (ceil_div(rows, terms) + tuning::tile_cost_in_rows) +
           tuning::term_cost_in_rows * terms;
  };
  int best = 1;
  for (int terms = 2; terms <= tuning::most_projection_terms; ++terms) best = time(terms) < time(best) ? terms : best;
  return best;
}

template <class T>
void apply_block(const Group<T>& group, ReflectorBlocking blocking, int index) {
  const int rows = blocking.most_rows(group.largest_n, index) + blocking.offset % chunk_depth;
  const GemmGrid<T> weights(blocking.widest, group.most_pairs);
  const GemmGrid<T> vectors(rows, group.most_pairs);
  const Step step{blocking, index, best_terms(weights.tiles() * group.size, rows, group.queue.limits)};
  hw::launch(project_vectors<T>, gemm_launch<T, project_form>(weights.tiles() * step.most_terms, group.size),
             group.queue, group.table, weights, step);
  hw::launch(solve_for_weights<T>,
             tile_launch<T, narrow_columns<T>>(ceil_div(group.most_pairs, narrow_columns<T>), group.size), group.queue,
             group.table, step);
  hw::launch(subtract_weighted<T>, gemm_launch<T, subtract_form>(vectors.tiles(), group.size), group.queue, group.table,
             vectors, step);
}

template <class T>
void reflect_by_column_panels(const Group<T>& group, int offset, bool widen) {
  hw::launch(couple_in_small_tiles<T>, tile_launch<T>(ceil_div(group.largest_n, tile_columns<T>), group.size),
             group.queue, group.table, offset);
  with_column_panels(group, group.most_pairs, [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
    hw::launch(reflect_column_panel<T, Columns>, panels, group.queue, group.table, offset, widen);
  });
}

template <class T>
void reflect_by_products(const Group<T>& group, int offset) {
  const ReflectorBlocking blocking{offset, widest_reflector_block(group.largest_n)};
  const int blocks = blocking.most_blocks(group.largest_n);
  if (blocks == 0) return;
  const GemmGrid<T> grid(blocking.widest, blocking.widest);
  hw::launch(couple_reflectors<T>, gemm_launch<T, project_form>(grid.tiles() * blocks, group.size), group.queue,
             group.table, grid, blocking);
  for (int index = blocks - 1; index >= 0; --index)
    apply_block(larger_than(group, offset + index * reflector_block), blocking, index);
}

}  // namespace

template <class T>
void apply_reflectors(const Group<T>& group, int offset) {
  if (column_panels_suffice(group, group.most_pairs)) return reflect_by_column_panels(group, offset, false);
  reflect_by_products(group, offset);
}

template <class T>
void unmtr(const Group<T>& group) {
  if (column_panels_suffice(group, group.most_pairs)) return reflect_by_column_panels(group, 1, true);
  const int tile_count = ceil_div(group.largest_n, copy_tile_size);
  hw::launch(widen_vectors<T>, {tile_count * ceil_div(group.most_pairs, copy_tile_size), group.size, copy_threads},
             group.queue, group.table, tile_count);
  reflect_by_products(group, 1);
}

#define BATCHEIG_INSTANTIATE(T) template void apply_reflectors(const Group<T>&, int);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(unmtr)

}  // namespace batcheig::kernels
