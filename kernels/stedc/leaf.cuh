// A block solves a subtree of order at most 32 in shared memory, all merges of a level side by side. Each row has a
// subwarp of Lanes lanes. Rows that couple to nothing fill the leaf up, so that every node's order is a power of two.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/io/input.cuh"
#include "kernels/stedc/deflate.cuh"
#include "kernels/stedc/leaf_product.cuh"
#include "kernels/stedc/pairs.cuh"
#include "kernels/stedc/secular.cuh"

namespace batcheig::kernels {

template <int Warps, class T>
BATCHEIG_DEVICE int tridiagonal_exponent(const ProblemDescriptor<T>& problem, int* slots) {
  int largest = no_exponent;
  BATCHEIG_UNROLL_BY(4)
  for (int i = hw::thread(); i < 2 * problem.n; i += Warps * warp_size)
    largest = greater(largest, exponent_of(hw::in_global(problem.tridiagonal)[i]));
  return max_over_block<Warps>(largest, slots);
}

/// All merges of halves of order 2^level.
template <int Lanes, class R>
BATCHEIG_DEVICE void merge_level(const LeafShared<R>& shared, int level) {
  const int half = 1 << level;
  if (warp() == 0)
    sort_and_deflate(shared.merge_at(lane(), half), SubwarpThreads{Subwarp::of_thread(lane(), level + 1)});
  hw::sync_block();
  const int row = hw::thread() / Lanes;
  const Merge<R> merge = shared.merge_at(row, half);
  const Subwarp subwarp{row & (2 * half - 1), hw::thread() & (Lanes - 1), Lanes};
  find_root(merge, subwarp);
  hw::sync_block();
  correct_row(merge, subwarp);
  const int rank = rank_eigenvalue(merge, subwarp);
  if (subwarp.is_first()) shared.ranks[row] = rank;
  hw::sync_block();
  static_switch<1, depth_to_reach(leaf_order, 1)>(
      level, [&](auto log2) { multiply_in_place<1 << decltype(log2)::value, Lanes>(shared); });
  hw::sync_block();
}

/// Writes the wanted eigenvalues of T, at its own scale.
template <class T>
BATCHEIG_DEVICE void write_eigenvalues(const ProblemDescriptor<T>& problem, const Real<T>* eigenvalues, int exponent) {
  for (int i = hw::thread(); i < problem.pairs; i += hw::threads()) {
    problem.eigenpairs[i] = times_power_of_two(eigenvalues[problem.first + i], exponent);
  }
}

template <int Warps, class R>
BATCHEIG_DEVICE void write_vectors(View<R> vectors, int order, Wanted<R> wanted) {
  if (lane() >= order) return;
  R* to = hw::in_global(wanted.vectors.address(lane(), 0));
  BATCHEIG_UNROLL_BY(8)
  for (int j = warp(); j < wanted.count; j += Warps)
    to[j * wanted.vectors.column_step] = vectors(lane(), wanted.first + j);
}

template <class T, int Lanes>
BATCHEIG_KERNEL(leaf_order* Lanes, 16 / Lanes)
void solve_leaves(const ProblemDescriptor<T>* problems) {
  hw::await_previous_kernel();
  using R = Real<T>;
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int depth = depth_to_reach(problem.n, leaf_order);
  if (hw::block_x() >= 1 << depth || has_failed(problem)) return;
  const auto tree = scratch_of<TreeScratch<R>>(problem);
  const auto shared = lay_out_shared<LeafShared<R>>();
  const int exponent = tridiagonal_exponent<Lanes>(problem, shared.slots);
  if (hw::block_x() == 0 && hw::thread() == 0) {
    *tree.exponent = exponent;
    if (stands_for_not_finite(exponent)) problem.eigenpairs[0] = not_a_number<R>();
  }
  if (stands_for_not_finite(exponent)) return;

  const Node leaf(problem.n, depth, hw::block_x());
  if (warp() == 0) solve_pairs(problem, leaf, exponent, shared, tree.couplings);
  hw::sync_block();
  BATCHEIG_UNROLL_BY(1)
  for (int level = 1; 1 << level < leaf.size; ++level) merge_level<Lanes>(shared, level);

  write_vectors<Lanes>(shared.vectors, leaf.size, wanted_of(problem, depth, leaf));
  if (depth == 0) {
    write_eigenvalues(problem, shared.eigenvalues, exponent);
  } else if (hw::thread() < leaf.size) {
    tree.eigenvalues[leaf.begin + hw::thread()] = shared.eigenvalues[hw::thread()];
  }
}

}  // namespace batcheig::kernels
