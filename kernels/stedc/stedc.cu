// Divide and conquer for a group: the leaves, then the merges of each depth of all its trees together.
#include "kernels/gemm/gemm.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/leaf.cuh"
#include "kernels/stedc/product.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

/// A subwarp repeats the scalar part of each step in every lane, so subwarps grow only until a multiprocessor has this
/// many lanes at work.
constexpr long busy_lanes = 1024;
/// A leaf with subwarps ends sooner, but does more work. It gets them up to this many leaves for each multiprocessor.
constexpr int few_leaves = 4;
/// Up to this order one block ends a merge as soon as a launch for each step would. Up to
/// tuning::largest_merge_in_block it does if the merges keep half of the multiprocessors busy.
constexpr int largest_lone_merge_in_block = 128;

constexpr int merge_max_threads = 512;
constexpr int deflation_max_threads = 1024;
constexpr int step_threads = 128;
constexpr int leaf_lanes = 4;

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
            tree.vectors_at(depth + 1).from(node.begin, 0)};
  }

  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge() const { return merge(tree.merge.from(node.begin)); }
};

template <class R>
struct MergeShared {
  BlockTeam team;
  MergeVectors<R> vectors;

  template <class Memory>
  BATCHEIG_HOST_DEVICE MergeShared(Memory& memory, int size) : team(memory), vectors(memory, size) {}
};

/// All the steps before the product, by a block with a subwarp for each row.
template <class T>
BATCHEIG_KERNEL(merge_max_threads, 2)
void merge_in_block(const ProblemDescriptor<T>* problems, int depth, int subwarp_log2) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  const auto shared = lay_out_shared<MergeShared<R>>(work.node.size);
  const Merge<R> merge = work.merge(shared.vectors);
  const Eigenvectors<R> result = work.merge();
  const Subwarp subwarp = Subwarp::of_thread(hw::thread(), subwarp_log2);
  sort_and_deflate(merge, shared.team);
  find_root(merge, subwarp);
  hw::sync_block();
  correct_row(merge, subwarp);
  hw::sync_block();
  describe_column(merge, subwarp, work.wanted, result.columns);
  if (const int row = hw::thread(); row < merge.size) {
    result.rows[row] = merge.rows[row];
    result.position[row] = merge.position[row];
  }
}

template <class T>
BATCHEIG_KERNEL(deflation_max_threads, 1)
void deflate(const ProblemDescriptor<T>* problems, int depth) {
  hw::await_previous_kernel();
  const NodeBlock<T> work(problems, depth);
  if (!work.is_void()) sort_and_deflate(work.merge(), lay_out_shared<BlockTeam>());
}

enum class Step { roots, rows, columns };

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
  } else if constexpr (Which == Step::rows) {
    correct_row(merge, subwarp);
  } else {
    describe_column(merge, subwarp, work.wanted, merge.columns);
  }
}

/// Multiplies each half's eigenvectors by its rows of the merge's.
template <class T, class Sum>
BATCHEIG_KERNEL(tile_threads, 4)
void multiply_halves(const ProblemDescriptor<T>* problems, int depth, int row_tiles) {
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
  const int left = work.block / 2 / row_tiles * product_columns;
  if (top >= order || left >= work.wanted.count) return;
  ProductTile<R, Sum> tile({.vectors = merge.halves.from(start + top, 0),
                            .rows = merge.rows + start,
                            .positions = merge.position + start,
                            .columns = merge.columns + left,
                            .result = work.wanted.vectors.from(start + top, left),
                            .height = order - top,
                            .width = work.wanted.count - left,
                            .depth = order});
  tile.multiply();
  tile.store();
}

int subwarp_size_log2(long rows, int largest_subwarp, const DeviceLimits& limits) {
  const long lanes = busy_lanes * limits.multiprocessors;
  int log2 = 0;
  while (2 << log2 <= largest_subwarp && rows << (log2 + 1) <= lanes) ++log2;
  return log2;
}

template <class T>
void launch_leaves(const Group<T>& group, int depth) {
  const int leaves = group.size << depth;
  const int lanes = leaves <= few_leaves * group.queue.limits.multiprocessors ? leaf_lanes : 1;
  const LaunchShape shape{1 << depth, group.size, leaf_order * lanes, bytes_of<LeafShared<Real<T>>>()};
  // Blocks that start early all go to the multiprocessors that the reduction leaves idle, and must not share them.
  Queue queue = group.queue;
  queue.launches_early &= group.size + leaves <= queue.limits.multiprocessors;
  hw::launch_early(lanes == 1 ? solve_leaves<T, 1> : solve_leaves<T, leaf_lanes>, shape, queue, group.table);
}

/// The merges at one depth of a group's trees.
struct Level {
  int depth;
  int nodes;
  int problems;
  int size;  ///< That of the largest.

  Level(const GroupShape& group, int level_depth)
      : depth(level_depth),
        nodes(1 << depth),
        problems(group.problems_larger_than(leaf_order << depth)),
        size(ceil_div(group.largest_n, nodes)) {}

  [[nodiscard]] long merges() const { return static_cast<long>(problems) * nodes; }

  [[nodiscard]] bool suits_blocks(const DeviceLimits& limits) const {
    const bool are_many = 2 * merges() >= limits.multiprocessors;
    return size <= (are_many ? tuning::largest_merge_in_block : largest_lone_merge_in_block);
  }
};

template <class T>
void launch_merges_in_blocks(const Group<T>& group, Level level) {
  const int subwarp_log2 =
      subwarp_size_log2(level.merges() * level.size, merge_max_threads / level.size, group.queue.limits);
  const LaunchShape shape{level.nodes, level.problems, round_up(level.size << subwarp_log2, warp_size),
                          bytes_of<MergeShared<Real<T>>>(level.size)};
  hw::launch_early(merge_in_block<T>, shape, group.queue, group.table, level.depth, subwarp_log2);
}

template <class T>
void launch_merge_steps(const Group<T>& group, Level level) {
  const int threads = lesser(round_up(level.size, warp_size), deflation_max_threads);
  hw::launch_early(deflate<T>, {level.nodes, level.problems, threads, bytes_of<BlockTeam>()}, group.queue, group.table,
                   level.depth);
  const int subwarp_log2 = subwarp_size_log2(level.merges() * level.size, warp_size, group.queue.limits);
  const LaunchShape shape{level.nodes * ceil_div(level.size << subwarp_log2, step_threads), level.problems,
                          step_threads};
  for (const auto step : {merge_step<T, Step::roots>, merge_step<T, Step::rows>, merge_step<T, Step::columns>}) {
    hw::launch_early(step, shape, group.queue, group.table, level.depth, subwarp_log2);
  }
}

template <class T>
void launch_products(const Group<T>& group, Level level) {
  const int row_tiles = ceil_div(ceil_div(level.size, 2), tile_rows);
  const int tiles = 2 * row_tiles * ceil_div(level.depth == 0 ? group.most_pairs : level.size, product_columns);
  const LaunchShape shape{level.nodes * tiles, level.problems, tile_threads, 2 * sizeof(ProductChunk<Real<T>>)};
  with_sum_type(group, [&]<class Sum>(Sum) {
    hw::launch_early(multiply_halves<T, Real<Sum>>, shape, group.queue, group.table, level.depth, row_tiles);
  });
}

}  // namespace

template <class T>
void stedc(const Group<T>& group) {
  int depth = depth_to_reach(group.largest_n, leaf_order);
  launch_leaves(group, depth);
  while (depth > 0) {
    const Level level(group, --depth);
    if (level.suits_blocks(group.queue.limits)) {
      launch_merges_in_blocks(group, level);
    } else {
      launch_merge_steps(group, level);
    }
    launch_products(group, level);
  }
}

BATCHEIG_INSTANTIATE_STAGE(stedc)

}  // namespace batcheig::kernels
