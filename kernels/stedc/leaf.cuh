// A block solves a subtree of order at most 32 in shared memory, all merges of a level side by side. Each row has a
// subwarp of Lanes lanes. Rows that couple to nothing fill the leaf up, so that every node's order is a power of two.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/io/input.cuh"
#include "kernels/stedc/deflate.cuh"
#include "kernels/stedc/secular.cuh"
#include "kernels/stedc/vectors.cuh"

namespace batcheig::kernels {

template <class R>
struct LeafShared {
  /// Keeps the columns aligned, and neighbouring ones in different banks.
  static constexpr int ld = leaf_order + 16 / sizeof(R);

  R* couplings;
  R* eigenvalues;
  MergeVectors<R> merge;
  View<R> vectors;  ///< Those of a node stand in its own rows and the first columns.
  int* slots;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit LeafShared(Memory& memory)
      : couplings(memory.template take<R>(leaf_order)),
        eigenvalues(memory.template take<R>(leaf_order)),
        merge(memory, leaf_order),
        vectors(column_major(memory.template take<R>(ld * leaf_order), ld)),
        slots(memory.template take<int>(warp_size)) {}

  /// The merge of two halves of this order that takes in `row`.
  [[nodiscard]] BATCHEIG_DEVICE Merge<R> merge_at(int row, int half) const {
    const int begin = row & -2 * half;
    return {merge.from(begin),     2 * half, half, couplings[begin + half - 1], eigenvalues + begin,
            vectors.from(begin, 0)};
  }
};

template <int Warps, class T>
BATCHEIG_DEVICE int tridiagonal_exponent(const ProblemDescriptor<T>& problem, int* slots) {
  int largest = no_exponent;
  BATCHEIG_UNROLL_BY(4)
  for (int i = hw::thread(); i < 2 * problem.n; i += Warps * warp_size)
    largest = greater(largest, exponent_of(hw::in_global(problem.tridiagonal)[i]));
  return max_over_block<Warps>(largest, slots);
}

/// The tangent of the smaller rotation that makes (first, coupling; coupling, second) diagonal.
template <class R>
BATCHEIG_DEVICE R jacobi_tangent(R first, R coupling, R second) {
  const R half_gap = (second - first) / 2;
  const R scale = power_of_two<R>(-greater(stored_exponent(half_gap), stored_exponent(coupling)));
  const R x = half_gap * scale;
  const R y = coupling * scale;
  const R square = x * x + y * y + Limits<R>::smallest;
  return (second < first ? -y : y) * reciprocal(std::fabs(x) + square * inverse_root(square));
}

/// Tears T into pairs of rows, and solves those. Each coupling e between two pairs becomes a term |e| u u^T with
/// u = (1, sign e). A warp calls this, with a lane for each row.
template <class T, class R>
BATCHEIG_DEVICE void solve_pairs(const ProblemDescriptor<T>& problem, Node leaf, int exponent,
                                 const LeafShared<R>& shared) {
  constexpr R above_all_eigenvalues = 16;
  const int row = leaf.begin + lesser(lane(), leaf.size - 1);
  const auto scaled = [&](int i) { return times_power_of_two(hw::in_global(problem.tridiagonal)[i], -exponent); };
  const R above = row > 0 ? scaled(problem.n + row - 1) : 0;
  const R below = scaled(problem.n + row);
  const bool is_second = lane() % 2 == 1;
  const bool has_next = lane() + 1 < leaf.size;
  const R torn = (is_second ? 0 : std::fabs(above)) + (is_second || !has_next ? std::fabs(below) : 0);
  const R own = lane() < leaf.size ? scaled(row) - torn : above_all_eigenvalues;
  shared.couplings[lane()] = has_next ? below : 0;

  const R other = hw::shuffle_xor(own, 1);
  const R coupling = hw::shuffle(has_next ? below : 0, lane() & ~1);
  const R first = is_second ? other : own;
  const R second = is_second ? own : other;
  const R tangent = (is_second ? 1 : -1) * jacobi_tangent(first, coupling, second);
  const R cosine = inverse_root(1 + tangent * tangent);
  const int place = second < first ? lane() ^ 1 : lane();
  shared.eigenvalues[place] = own + tangent * coupling;
  shared.vectors(lane(), place % 2) = cosine;
  shared.vectors(lane() ^ 1, place % 2) = tangent * cosine;
}

/// Consecutive entries of a column, which are read and written 16 bytes at a time.
template <class R, int Count>
struct alignas(lesser<std::size_t>(16, Count * sizeof(R))) Segment {
  R entries[Count];

  BATCHEIG_DEVICE static Segment& at(View<R> matrix, int row, int column) {
    return *reinterpret_cast<Segment*>(matrix.address(row, column));
  }
};

/// Adds the product of some rows of one half's vectors, from `top` on, with that half of a column. Returns the sum of
/// the squares in that half of the column.
template <int Half, class R, int Rows>
BATCHEIG_DEVICE R multiply_half(const Merge<R>& merge, const Column<R>& column, int top, Segment<R, Rows>& sums) {
  constexpr int batch = lesser(Half, 4);
  const int start = top & Half;
  R norm_squared = 0;
  BATCHEIG_UNROLL_BY(1)
  for (int first = 0; first < Half; first += batch) {
    R entries[batch];
    compute_entries<1>(column, merge.rows + start + first, merge.position + start + first, entries);
    BATCHEIG_UNROLL
    for (int k = 0; k < batch; ++k) {
      const auto factors = Segment<R, Rows>::at(merge.halves, top, first + k);
      BATCHEIG_UNROLL
      for (int i = 0; i < Rows; ++i) sums.entries[i] += factors.entries[i] * entries[k];
      norm_squared += entries[k] * entries[k];
    }
  }
  return norm_squared;
}

/// The subwarps replace the halves' vectors by those of the whole, each in column `rank`. The lanes share its rows.
template <int Half, int Lanes, class R>
BATCHEIG_DEVICE void multiply_in_place(const Merge<R>& merge, Subwarp subwarp, int rank) {
  constexpr int segments = Lanes == 1 ? 2 : 1;
  constexpr int lanes_per_half = Lanes * segments / 2;
  constexpr int rows = Half / lanes_per_half;
  const Column<R> column = column_at(merge, subwarp.index);
  Segment<R, rows> sums[segments]{};
  R norm_squared = 0;
  BATCHEIG_UNROLL
  for (int s = 0; s < segments; ++s)
    norm_squared += multiply_half<Half>(merge, column, (subwarp.lane + s) * rows, sums[s]);
  if constexpr (segments == 1) norm_squared += hw::shuffle_xor(norm_squared, lanes_per_half);
  const R scale = inverse_root(norm_squared);
  hw::sync_block();
  BATCHEIG_UNROLL
  for (int s = 0; s < segments; ++s) {
    BATCHEIG_UNROLL
    for (int i = 0; i < rows; ++i) sums[s].entries[i] *= scale;
    Segment<R, rows>::at(merge.halves, (subwarp.lane + s) * rows, rank) = sums[s];
  }
}

/// All merges of halves of order 2^level.
template <int Lanes, class R>
BATCHEIG_DEVICE void merge_level(const LeafShared<R>& shared, int level) {
  const int half = 1 << level;
  if (warp() == 0) sort_and_deflate(shared.merge_at(lane(), half), SubwarpTeam{Subwarp::of_thread(lane(), level + 1)});
  hw::sync_block();
  const int row = hw::thread() / Lanes;
  const Merge<R> merge = shared.merge_at(row, half);
  const Subwarp subwarp{row & (2 * half - 1), hw::thread() & (Lanes - 1), Lanes};
  find_root(merge, subwarp);
  hw::sync_block();
  correct_row(merge, subwarp);
  const int rank = rank_eigenvalue(merge, subwarp);
  hw::sync_block();
  static_switch<1, depth_to_reach(leaf_order, 1)>(
      level, [&](auto log2) { multiply_in_place<1 << decltype(log2)::value, Lanes>(merge, subwarp, rank); });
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
  BATCHEIG_UNROLL_BY(4)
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
  if (warp() == 0) solve_pairs(problem, leaf, exponent, shared);
  hw::sync_block();
  BATCHEIG_UNROLL_BY(1)
  for (int level = 1; 1 << level < leaf.size; ++level) merge_level<Lanes>(shared, level);

  write_vectors<Lanes>(shared.vectors, leaf.size, wanted_of(problem, depth, leaf));
  if (depth == 0) {
    write_eigenvalues(problem, shared.eigenvalues, exponent);
  } else if (hw::thread() < leaf.size) {
    const int row = leaf.begin + hw::thread();
    tree.eigenvalues[row] = shared.eigenvalues[hw::thread()];
    tree.couplings[row] = times_power_of_two(problem.tridiagonal[problem.n + row], -exponent);
  }
}

}  // namespace batcheig::kernels
