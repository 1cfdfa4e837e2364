// Divide and conquer for a group: the leaves, then the merges of each depth of all its trees together.
#include "kernels/gemm/tile.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/leaf.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

constexpr int merge_max_threads = 512;
constexpr int step_threads = 128;

/// One of the blocks that work on a node. The grid gives each node of a depth the same number.
template <class T>
struct NodeBlock {
  using R = Real<T>;

  const ProblemDescriptor<T>& problem;
  int depth;
  int block;
  Node node;
  TreeScratch<R> tree;
  Wanted<R> wanted;

  BATCHEIG_DEVICE NodeBlock(const ProblemDescriptor<T>* problems, int node_depth)
      : problem(problems[hw::block_y()]),
        depth(node_depth),
        block(hw::block_x() >> depth),
        node(problem.n, depth, hw::block_x() & ((1 << depth) - 1)),
        tree(scratch_of<TreeScratch<R>>(problem)),
        wanted(wanted_of(problem, depth, node)) {}

  /// Whether the problem has no merge at this depth.
  [[nodiscard]] BATCHEIG_DEVICE bool is_void() const {
    return problem.n <= leaf_order << depth || has_failed(problem) || stands_for_not_finite(*tree.exponent);
  }

  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge(const MergeVectors<R>& vectors) const {
    return {vectors,
            node.size,
            node.left_size,
            tree.couplings[node.begin + node.left_size - 1],
            tree.eigenvalues + node.begin,
            tree.vectors_at(depth + 1).from(node.begin, 0),
            {tree.mixing + node.begin, tree.ld, 1},
            tree.column_scale + node.begin};
  }

  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge() const { return merge(tree.merge.from(node.begin)); }
};

template <class T>
BATCHEIG_KERNEL(merge_max_threads, 2)
void merge_small(const ProblemDescriptor<T>* problems, int depth, int subwarp_log2) {
  hw::await_previous_kernel();
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  merge_in_block(work.merge(lay_out_shared<MergeVectors<Real<T>>>(work.node.size)),
                 Subwarp::of_thread(hw::thread(), subwarp_log2), work.wanted.first, work.wanted.count);
}

template <class T>
BATCHEIG_KERNEL(merge_max_threads, 2)
void sort_and_deflate(const ProblemDescriptor<T>* problems, int depth) {
  hw::await_previous_kernel();
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  const auto merge = work.merge();
  for (int row = hw::thread(); row < merge.size; row += hw::threads()) sort_row(merge, row);
  hw::sync_block();
  if (hw::thread() == 0) deflate(merge);
}

enum class Step { roots, weights, vectors };

template <class T, Step Which>
BATCHEIG_KERNEL(step_threads, 8)
void merge_step(const ProblemDescriptor<T>* problems, int depth, int subwarp_log2) {
  hw::await_previous_kernel();
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  const auto merge = work.merge();
  const Subwarp subwarp = Subwarp::of_thread(work.block * step_threads + hw::thread(), subwarp_log2);
  if constexpr (Which == Step::roots) {
    find_root(merge, subwarp);
  } else if constexpr (Which == Step::weights) {
    correct_weight(merge, subwarp);
    rank_eigenvalue(merge, subwarp);
  } else {
    write_vector(merge, subwarp, work.wanted.first, work.wanted.count);
  }
}

/// Multiplies each half's eigenvectors by its rows of `mixing`.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void mix_halves(const ProblemDescriptor<T>* problems, int depth, int row_tiles) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  const Merge<R> merge = work.merge();
  if (depth == 0 && work.block == 0) write_eigenvalues(work.problem, merge.eigenvalues, *work.tree.exponent);

  const bool in_left = work.block % 2 == 0;
  const int start = in_left ? 0 : merge.left_size;
  const int order = in_left ? merge.left_size : merge.size - merge.left_size;
  const int top = work.block / 2 % row_tiles * tile_rows;
  const int left = work.block / 2 / row_tiles * tile_columns<R>;
  const int rows = order - top;
  const int columns = work.wanted.count - left;
  if (rows <= 0 || columns <= 0) return;

  const auto buffers = lay_out_shared<TileBuffers<R>>();
  const auto fetch = [&](int chunk) {
    const int k = chunk * chunk_depth;
    buffers.template left<Along::outer>(chunk).fetch(merge.halves.from(start + top, k), rows, order - k);
    buffers.template right<Along::outer>(chunk).fetch(merge.mixing.from(start + k, left).transposed(), columns,
                                                      order - k);
  };
  Tile<R> tile{};
  for_each_chunk(ceil_div(order, chunk_depth), fetch, [&](int chunk) {
    multiply_chunks<Product{}>(tile, buffers.template left<Along::outer>(chunk),
                               buffers.template right<Along::outer>(chunk), 0, rows);
  });
  tile.for_each([&](R& x, int, int j) { x *= j < columns ? merge.column_scale[left + j] : 0; });
  tile.store(work.wanted.vectors.from(start + top, left), rows, columns);
}

int subwarp_size_log2(long indices, int largest_subwarp, const DeviceLimits& limits) {
  const long busy_lanes = static_cast<long>(tuning::busy_lanes) * limits.multiprocessors;
  int log2 = 0;
  while (2 << log2 <= largest_subwarp && indices << (log2 + 1) <= busy_lanes) ++log2;
  return log2;
}

template <class T>
void launch_leaves(const Group<T>& group, int depth) {
  const long rows = static_cast<long>(group.size) * leaf_order << depth;
  const int subwarp_log2 = subwarp_size_log2(rows, leaf_max_threads / leaf_order, group.queue.limits);
  const LaunchShape shape{1 << depth, group.size, leaf_order << subwarp_log2, bytes_of<LeafShared<Real<T>>>()};
  // Blocks that start early all go to the multiprocessors that the reduction leaves idle, and must not share them.
  Queue queue = group.queue;
  queue.launches_early &= group.size + (group.size << depth) <= queue.limits.multiprocessors;
  hw::launch_early(solve_leaves<T>, shape, queue, group.table, subwarp_log2);
}

template <class T>
void launch_merges(const Group<T>& group, int depth) {
  const int problems = group.problems_larger_than(leaf_order << depth);
  const int nodes = 1 << depth;
  const int size = ceil_div(group.largest_n, nodes);
  const int columns = depth == 0 ? group.most_pairs : size;
  const long rows = static_cast<long>(problems) * group.largest_n;

  if (size <= tuning::largest_merge_in_block) {
    const int subwarp_log2 = subwarp_size_log2(rows, merge_max_threads / size, group.queue.limits);
    const LaunchShape shape{nodes, problems, round_up(size << subwarp_log2, warp_size),
                            bytes_of<MergeVectors<Real<T>>>(size)};
    hw::launch_early(merge_small<T>, shape, group.queue, group.table, depth, subwarp_log2);
  } else {
    const int subwarp_log2 = subwarp_size_log2(rows, warp_size, group.queue.limits);
    const auto launch_step = [&](auto kernel, int subwarps) {
      hw::launch_early(kernel, {nodes * ceil_div(subwarps << subwarp_log2, step_threads), problems, step_threads},
                       group.queue, group.table, depth, subwarp_log2);
    };
    hw::launch_early(sort_and_deflate<T>, {nodes, problems, merge_max_threads}, group.queue, group.table, depth);
    launch_step(merge_step<T, Step::roots>, size);
    launch_step(merge_step<T, Step::weights>, size);
    launch_step(merge_step<T, Step::vectors>, columns);
  }
  const int row_tiles = ceil_div(ceil_div(size, 2), tile_rows);
  const int tiles = 2 * row_tiles * ceil_div(columns, tile_columns<Real<T>>);
  hw::launch_early(mix_halves<T>, tile_launch<Real<T>>(nodes * tiles, problems), group.queue, group.table, depth,
                   row_tiles);
}

}  // namespace

template <class T>
void stedc(const Group<T>& group) {
  int depth = depth_to_reach(group.largest_n, leaf_order);
  launch_leaves(group, depth);
  while (depth > 0) launch_merges(group, --depth);
}

BATCHEIG_INSTANTIATE_STAGE(stedc)

}  // namespace batcheig::kernels
