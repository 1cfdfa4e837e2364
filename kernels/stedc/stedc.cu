// Divide and conquer for a group: the leaves, then the merges of each depth of all its trees together.
#include "kernels/gemm/gemm.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/merge_kernels.cuh"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

int subwarp_size_log2(long rows, int largest_subwarp, const DeviceLimits& limits) {
  const long lanes = tuning::busy_stedc_lanes * limits.multiprocessors;
  int log2 = 0;
  while (2 << log2 <= largest_subwarp && rows << (log2 + 1) <= lanes) ++log2;
  return log2;
}

template <class T>
void launch_leaves(const Group<T>& group, int depth) {
  const int leaves = group.size << depth;
  const int lanes = leaves <= tuning::few_leaves * group.queue.limits.multiprocessors ? tuning::leaf_lanes : 1;
  const LaunchShape shape{1 << depth, group.size, leaf_order * lanes, bytes_of<LeafShared<Real<T>>>()};
  // Blocks that start early all go to the multiprocessors that the reduction leaves idle, and must not share them.
  Queue queue = group.queue;
  queue.launches_early &= group.size + leaves <= queue.limits.multiprocessors;
  hw::launch_early(lanes == 1 ? solve_leaves<T, 1> : solve_leaves<T, tuning::leaf_lanes>, shape, queue, group.table);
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
    return size <= (are_many ? tuning::largest_merge_in_block : tuning::largest_lone_merge_in_block);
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
  hw::launch_early(deflate<T>, {level.nodes, level.problems, threads, bytes_of<BlockThreads>()}, group.queue,
                   group.table, level.depth);
  const int subwarp_log2 = subwarp_size_log2(level.merges() * level.size, warp_size, group.queue.limits);
  const LaunchShape shape{level.nodes * ceil_div(level.size << subwarp_log2, step_threads), level.problems,
                          step_threads};
  for (const auto step :
       {merge_step<T, MergeStep::roots>, merge_step<T, MergeStep::rows>, merge_step<T, MergeStep::columns>}) {
    hw::launch_early(step, shape, group.queue, group.table, level.depth, subwarp_log2);
  }
}

template <class T>
void launch_products(const Group<T>& group, Level level) {
  const int row_tiles = ceil_div(ceil_div(level.size, 2), tile_rows);
  const int tiles = 2 * row_tiles * ceil_div(level.depth == 0 ? group.most_pairs : level.size, product_columns);
  const LaunchShape shape{level.nodes * tiles, level.problems, tile_threads, 2 * sizeof(ProductChunk<Real<T>>)};
  hw::launch_early(multiply_halves<T>, shape, group.queue, group.table, level.depth, row_tiles);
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
