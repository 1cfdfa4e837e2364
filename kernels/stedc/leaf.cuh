// A block solves a subtree of order at most 32 in shared memory, all merges of a level side by side.
#pragma once

#include "kernels/io/input.cuh"
#include "kernels/stedc/vectors.cuh"

namespace batcheig::kernels {

inline constexpr int leaf_max_threads = 128;

template <class R>
struct LeafShared {
  static constexpr int half_order = leaf_order / 2;

  R* couplings;
  R* eigenvalues;
  R* column_scale;
  MergeVectors<R> merge;
  View<R> vectors;
  View<R> mixing;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit LeafShared(Memory& memory)
      : couplings(memory.template take<R>(leaf_order)),
        eigenvalues(memory.template take<R>(leaf_order)),
        column_scale(memory.template take<R>(leaf_order)),
        merge(memory, leaf_order),
        vectors(column_major(memory.template take<R>((leaf_order + 1) * half_order), leaf_order + 1)),
        mixing{memory.template take<R>(leaf_order * leaf_order), leaf_order, 1} {}

  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge_at(Node node) const {
    const bool has_two_halves = node.left_size > 0 && node.left_size < node.size;
    return {merge.from(node.begin),
            node.size,
            node.left_size,
            has_two_halves ? couplings[node.begin + node.left_size - 1] : 0,
            eigenvalues + node.begin,
            vectors.from(node.begin, 0),
            mixing.from(0, node.begin),
            column_scale + node.begin};
  }
};

template <class T>
BATCHEIG_DEVICE int tridiagonal_exponent(const ProblemDescriptor<T>& problem) {
  int largest = no_exponent;
  BATCHEIG_UNROLL_BY(4)
  for (int i = lane(); i < 2 * problem.n; i += warp_size)
    largest = greater(largest, exponent_of(problem.tridiagonal[i]));
  return hw::max_in_warp(largest);
}

/// Tears T into single entries: each coupling e becomes a term |e| u u^T with u = (1, sign e).
template <class T, class R>
BATCHEIG_DEVICE void tear_apart(const ProblemDescriptor<T>& problem, Node leaf, int exponent,
                                const LeafShared<R>& shared) {
  if (hw::thread() >= leaf.size) return;
  const int row = leaf.begin + hw::thread();
  const auto scaled = [&](int index) { return times_power_of_two(problem.tridiagonal[index], -exponent); };
  const R above = row > 0 ? scaled(problem.n + row - 1) : 0;
  const R below = scaled(problem.n + row);
  shared.eigenvalues[hw::thread()] = scaled(row) - (std::fabs(above) + std::fabs(below));
  shared.couplings[hw::thread()] = below;
  shared.vectors(hw::thread(), 0) = 1;
}

/// The subwarp multiplies its row of `halves`, which has at most Width entries, by `mixing`. `to` may be `halves`.
template <int Width, class R>
BATCHEIG_DEVICE void mix_row(const Merge<R>& merge, Subwarp subwarp, int columns, View<R> to) {
  const int row = subwarp.index;
  const bool active = row < merge.size;
  const int first = row < merge.left_size ? 0 : merge.left_size;
  const int width = row < merge.left_size ? merge.left_size : merge.size - merge.left_size;
  R entries[Width];
  BATCHEIG_UNROLL
  for (int k = 0; k < Width; ++k) entries[k] = active && k < width ? merge.halves(row, k) : 0;
  hw::sync_warp();
  if (!active) return;
  for (int column = subwarp.lane; column < columns; column += subwarp.size) {
    R sums[2] = {};
    BATCHEIG_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (k < width) sums[k % 2] += entries[k] * merge.mixing(first + k, column);
    }
    to(row, column) = (sums[0] + sums[1]) * merge.column_scale[column];
  }
}

template <class R>
BATCHEIG_DEVICE void solve_leaf(const LeafShared<R>& shared, int order, Subwarp subwarp, Wanted<R> wanted) {
  const int levels = greater(1, depth_to_reach(order, 1));
  for (int level = 0; level < levels; ++level) {
    const int depth = levels - 1 - level;
    const Node node = Node::holding(order, depth, lesser(subwarp.index, order - 1));
    const Merge<R> merge = shared.merge_at(node);
    const Subwarp within{subwarp.index - node.begin, subwarp.lane, subwarp.size};
    const int count = depth == 0 ? wanted.count : node.size;
    merge_in_block(merge, within, depth == 0 ? wanted.first : 0, count);
    if (depth == 0) {
      mix_row<leaf_order / 2>(merge, within, count, wanted.vectors);
    } else {
      static_switch<0, 4>(level,
                          [&](auto log2) { mix_row<1 << decltype(log2)::value>(merge, within, count, merge.halves); });
      hw::sync_block();
    }
  }
}

/// Writes the wanted eigenvalues of T, at its own scale.
template <class T>
BATCHEIG_DEVICE void write_eigenvalues(const ProblemDescriptor<T>& problem, const Real<T>* eigenvalues, int exponent) {
  for (int i = hw::thread(); i < problem.pairs; i += hw::threads()) {
    problem.eigenpairs[i] = times_power_of_two(eigenvalues[problem.first + i], exponent);
  }
}

template <class T>
BATCHEIG_KERNEL(leaf_max_threads, 4)
void solve_leaves(const ProblemDescriptor<T>* problems, int subwarp_log2) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int depth = depth_to_reach(problem.n, leaf_order);
  if (hw::block_x() >= 1 << depth || has_failed(problem)) return;
  const auto tree = scratch_of<TreeScratch<R>>(problem);
  const int exponent = tridiagonal_exponent(problem);
  if (hw::block_x() == 0 && hw::thread() == 0) {
    *tree.exponent = exponent;
    if (stands_for_not_finite(exponent)) problem.eigenpairs[0] = not_a_number<R>();
  }
  if (stands_for_not_finite(exponent)) return;

  const Node leaf(problem.n, depth, hw::block_x());
  const auto shared = lay_out_shared<LeafShared<R>>();
  tear_apart(problem, leaf, exponent, shared);
  hw::sync_block();
  solve_leaf(shared, leaf.size, Subwarp::of_thread(hw::thread(), subwarp_log2), wanted_of(problem, depth, leaf));
  if (depth == 0) {
    write_eigenvalues(problem, shared.eigenvalues, exponent);
  } else if (const int i = hw::thread(); i < leaf.size) {
    tree.eigenvalues[leaf.begin + i] = shared.eigenvalues[i];
    tree.couplings[leaf.begin + i] = shared.couplings[i];
  }
}

}  // namespace batcheig::kernels
