// The state of a divide and conquer. The tree goes down to single entries, so there is no other algorithm for leaves.
// A merge of two solved halves is the eigenproblem of D + rho z z^T, with D their eigenvalues.
#pragma once

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// One warp solves a subtree of at most this order in shared memory.
inline constexpr int leaf_order = 32;

/// The levels of halving after which no part of n exceeds `order`.
BATCHEIG_HOST_DEVICE constexpr int depth_to_reach(int n, int order) {
  int depth = 0;
  while (order << depth < n) ++depth;
  return depth;
}

/// Node `index` of the 2^depth nodes that share n rows evenly.
struct Node {
  int begin;
  int left_size;
  int size;

  BATCHEIG_DEVICE Node(int n, int depth, int index)
      : begin((index * n) >> depth),
        left_size((((2 * index + 1) * n) >> (depth + 1)) - begin),
        size((((index + 1) * n) >> depth) - begin) {}

  BATCHEIG_DEVICE static Node holding(int n, int depth, int row) { return {n, depth, (((row + 1) << depth) - 1) / n}; }
};

/// A merge's vectors. A row counts through the two halves in turn, a position through D in ascending order.
/// Positions whose entries of D are equal within rounding form a chain, which leaves one pole of the secular equation.
template <class R>
struct MergeVectors {
  R* value;      ///< By position: the entry of D, and later the eigenvalue that takes its place.
  R* z;          ///< By position; zero where it is negligible.
  R* before;     ///< By position: the sum of z^2 over its chain's earlier positions.
  int* row;      ///< By position.
  int* chain;    ///< By position; `no_chain` if z is negligible.
  R* pole;       ///< By chain, strictly ascending. Poles, origins and offsets are in units.
  R* weight;     ///< By chain: its sum of z^2.
  int* head;     ///< By chain: its first position.
  R* origin;     ///< By chain: the pole nearest to its root.
  R* offset;     ///< By chain: root - origin, which has all the digits that the eigenvector needs.
  R* numerator;  ///< By row: the eigenvector for a root has numerator / (row_pole - root).
  R* row_pole;   ///< By row.
  int* order;    ///< The position of each eigenvalue, in ascending order.
  int* chains;   ///< Their number, in the first place.

  static constexpr int no_chain = -1;

  template <class Memory>
  BATCHEIG_HOST_DEVICE MergeVectors(Memory& memory, int n)
      : value(memory.template take<R>(n)),
        z(memory.template take<R>(n)),
        before(memory.template take<R>(n)),
        row(memory.template take<int>(n)),
        chain(memory.template take<int>(n)),
        pole(memory.template take<R>(n)),
        weight(memory.template take<R>(n)),
        head(memory.template take<int>(n)),
        origin(memory.template take<R>(n)),
        offset(memory.template take<R>(n)),
        numerator(memory.template take<R>(n)),
        row_pole(memory.template take<R>(n)),
        order(memory.template take<int>(n)),
        chains(memory.template take<int>(n)) {}

  /// The part that belongs to a node which starts at `begin`.
  [[nodiscard]] BATCHEIG_DEVICE MergeVectors from(int begin) const {
    MergeVectors part = *this;
    const auto advance = [begin](auto*&... arrays) { ((arrays += begin), ...); };
    advance(part.value, part.z, part.before, part.row, part.chain, part.pole, part.weight, part.head, part.origin,
            part.offset, part.numerator, part.row_pole, part.order, part.chains);
    return part;
  }
};

template <class R>
struct Merge : MergeVectors<R> {
  int size;
  int left_size;
  R coupling;       ///< The entry of T between the halves. rho is its size, in units.
  R* eigenvalues;   ///< Of the two halves, each ascending; then of the whole.
  View<R> halves;   ///< Their eigenvectors, one half's under the other's.
  View<R> mixing;   ///< Receives the eigenvectors of D + rho z z^T, by rows, not normalised.
  R* column_scale;  ///< Receives what normalises them.

  /// The secular equation is solved in this unit, so that a part of T is as accurate beside a huge one as alone.
  [[nodiscard]] BATCHEIG_DEVICE R unit() const { return power_of_two<R>(stored_exponent(coupling)); }
  [[nodiscard]] BATCHEIG_DEVICE R per_unit() const { return power_of_two<R>(-stored_exponent(coupling)); }
  [[nodiscard]] BATCHEIG_DEVICE R rho() const { return std::fabs(coupling) * per_unit(); }
};

/// A few neighbouring lanes that work on one index of a merge together. Their number is a power of two.
struct Subwarp {
  int index;
  int lane;
  int size;

  BATCHEIG_DEVICE static Subwarp of_thread(int thread, int size_log2) {
    return {thread >> size_log2, thread & ((1 << size_log2) - 1), 1 << size_log2};
  }

  [[nodiscard]] BATCHEIG_DEVICE bool is_first() const { return lane == 0; }

  /// Every lane of the warp must take part.
  template <class... Numbers>
  BATCHEIG_DEVICE void sum(Numbers&... numbers) const {
    for (int mask = 1; mask < size; mask *= 2) ((numbers += hw::shuffle_xor(numbers, mask)), ...);
  }

  template <class R>
  BATCHEIG_DEVICE void multiply(R& number) const {
    for (int mask = 1; mask < size; mask *= 2) number *= hw::shuffle_xor(number, mask);
  }
};

/// The scratch of stedc. The vectors of a node stand in its own rows and the first columns.
template <class R>
struct TreeScratch {
  int* exponent;  ///< T was divided by two to this power.
  R* couplings;   ///< Its subdiagonal.
  R* eigenvalues;
  R* column_scale;
  MergeVectors<R> merge;
  int ld;
  R* odd_vectors;  ///< Of the nodes at odd depths.
  R* even_vectors;
  R* mixing;

  template <class Memory>
  BATCHEIG_HOST_DEVICE TreeScratch(Memory& memory, int n)
      : exponent(memory.template take<int>(1)),
        couplings(memory.template take<R>(n)),
        eigenvalues(memory.template take<R>(n)),
        column_scale(memory.template take<R>(n)),
        merge(memory, n),
        ld(round_up(n, 4)),
        odd_vectors(memory.template take<R>(ld * ceil_div(n, 2))),
        even_vectors(memory.template take<R>(ld * ceil_div(n, 4))),
        mixing(memory.template take<R>(ld * n)) {}

  [[nodiscard]] BATCHEIG_DEVICE View<R> vectors_at(int depth) const {
    return column_major(depth % 2 == 1 ? odd_vectors : even_vectors, ld);
  }
};

/// The eigenpairs that a node keeps, and where their vectors go. Only the root is choosy.
template <class R>
struct Wanted {
  int first;
  int count;
  View<R> vectors;
};

template <class T>
BATCHEIG_DEVICE Wanted<Real<T>> wanted_of(const ProblemDescriptor<T>& problem, int depth, Node node) {
  if (depth == 0) return {problem.first, problem.pairs, column_major(problem.eigenpairs + problem.pairs, problem.n)};
  return {0, node.size, scratch_of<TreeScratch<Real<T>>>(problem).vectors_at(depth).from(node.begin, 0)};
}

}  // namespace batcheig::kernels
