// The kernels of the merges above the leaves. One block takes a small merge up to its product, and a large one has a
// launch for each step.
#pragma once

#include "kernels/stedc/leaf.cuh"
#include "kernels/stedc/product.cuh"

namespace batcheig::kernels {

inline constexpr int merge_max_threads = 512;
inline constexpr int deflation_max_threads = 1024;
inline constexpr int step_threads = 128;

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
  BlockThreads threads;
  MergeVectors<R> vectors;

  template <class Memory>
  BATCHEIG_HOST_DEVICE MergeShared(Memory& memory, int size) : threads(memory), vectors(memory, size) {}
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
  sort_and_deflate(merge, shared.threads);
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
  if (!work.is_void()) sort_and_deflate(work.merge(), lay_out_shared<BlockThreads>());
}

/// What follows deflation in a merge that is spread over the device. Each needs all of the one before it.
enum class MergeStep { roots, rows, columns };

template <class T, MergeStep Which>
BATCHEIG_KERNEL(step_threads, 8)
void merge_step(const ProblemDescriptor<T>* problems, int depth, int subwarp_log2) {
  hw::await_previous_kernel();
  const NodeBlock<T> work(problems, depth);
  if (work.is_void()) return;
  const auto merge = work.merge();
  const Subwarp subwarp = Subwarp::of_thread(work.block * step_threads + hw::thread(), subwarp_log2);
  if constexpr (Which == MergeStep::roots) {
    find_root(merge, subwarp);
  } else if constexpr (Which == MergeStep::rows) {
    correct_row(merge, subwarp);
  } else {
    describe_column(merge, subwarp, work.wanted, merge.columns);
  }
}

/// Multiplies each half's eigenvectors by its rows of the merge's.
template <class T>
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
  ProductTile<R> tile({.vectors = merge.halves.from(start + top, 0),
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

}  // namespace batcheig::kernels
