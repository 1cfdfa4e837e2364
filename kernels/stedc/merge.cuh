// The state of a divide and conquer. The tree goes down to pairs of rows, which a rotation solves.
// A merge of two solved halves is the eigenproblem of D + rho z z^T, with D their eigenvalues.
#pragma once

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// One block solves a subtree of at most this order in shared memory.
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
};

// A row counts through the two halves in turn, a position through D in ascending order. Positions whose entries of D
// are equal within rounding form a chain, which leaves one pole of the secular equation.

template <class R>
struct alignas(2 * sizeof(R)) Pole {
  R value;
  R weight;  ///< Its chain's sum of z^2.
};

template <class R>
struct alignas(2 * sizeof(R)) Root {
  R origin;  ///< The nearest pole.
  R offset;  ///< root - origin, which has all the digits that the eigenvector needs.

  [[nodiscard]] BATCHEIG_DEVICE R distance_to(R pole) const { return (pole - origin) - offset; }
};

/// The entries of D and z. A merge starts with those of its halves, and ends with those for which its roots are exact.
template <class R>
struct alignas(2 * sizeof(R)) Row {
  R d;
  R z;
};

/// An eigenvector of D + rho z z^T. That of a root is z / (d - root). One that was deflated has z in the earlier
/// positions of its chain, if it has one, and `own_entry` in its own.
template <class R>
struct Column {
  static constexpr int of_root = -1;

  Root<R> root{};
  R own_entry = 0;
  R scale = 1;       ///< Normalises it.
  int position = 0;  ///< Its own, or `of_root`.
  int first = 0;     ///< The first position of its chain, or else its own.
};

/// All eigenvectors of D + rho z z^T. Their entries cost less to compute where they are needed than to store.
template <class R>
struct Eigenvectors {
  Row<R>* rows;
  int* position;  ///< By row.
  Column<R>* columns;

  template <class Memory>
  BATCHEIG_HOST_DEVICE Eigenvectors(Memory& memory, int n, int stored_columns)
      : rows(memory.template take<Row<R>>(n)),
        position(memory.template take<int>(n)),
        columns(memory.template take<Column<R>>(stored_columns)) {}
};

template <class R>
struct MergeVectors : Eigenvectors<R> {
  R* value;        ///< By position: the entry of D, and later the eigenvalue that takes its place.
  R* z;            ///< By position; zero where it is negligible.
  R* before;       ///< By position: the sum of z^2 over its chain's earlier positions.
  R* weight;       ///< By position: that over the whole chain, if it is the first.
  int* chain;      ///< By position; `no_chain` if z is negligible.
  int* head;       ///< By chain: its first position.
  Pole<R>* poles;  ///< By chain, strictly ascending. Poles and roots are in units.
  Root<R>* roots;  ///< By chain.
  int* chains;     ///< Their number, in the first place.

  static constexpr int no_chain = -1;

  template <class Memory>
  BATCHEIG_HOST_DEVICE MergeVectors(Memory& memory, int n, int stored_columns = 0)
      : Eigenvectors<R>(memory, n, stored_columns),
        value(memory.template take<R>(n)),
        z(memory.template take<R>(n)),
        before(memory.template take<R>(n)),
        weight(memory.template take<R>(n)),
        chain(memory.template take<int>(n)),
        head(memory.template take<int>(n)),
        poles(memory.template take<Pole<R>>(n)),
        roots(memory.template take<Root<R>>(n)),
        chains(memory.template take<int>(n)) {}

  /// The part that belongs to a node which starts at `begin`.
  [[nodiscard]] BATCHEIG_DEVICE MergeVectors from(int begin) const {
    MergeVectors part = *this;
    const auto advance = [begin](auto*&... arrays) { ((arrays += begin), ...); };
    advance(part.rows, part.position, part.columns, part.value, part.z, part.before, part.weight, part.chain, part.head,
            part.poles, part.roots, part.chains);
    return part;
  }
};

template <class R>
struct Merge : MergeVectors<R> {
  int size;
  int left_size;
  R coupling;      ///< The entry of T between the halves. rho is its size, in units.
  R* eigenvalues;  ///< Of the two halves, each ascending; then of the whole.
  View<R> halves;  ///< Their eigenvectors, one half's under the other's.

  /// The secular equation is solved in this unit, so that a part of T is as accurate beside a huge one as alone.
  [[nodiscard]] BATCHEIG_DEVICE R unit() const { return power_of_two<R>(stored_exponent(coupling)); }
  [[nodiscard]] BATCHEIG_DEVICE R per_unit() const { return power_of_two<R>(-stored_exponent(coupling)); }
  [[nodiscard]] BATCHEIG_DEVICE R rho() const { return std::fabs(coupling) * per_unit(); }
};

/// The scratch of stedc. The vectors of a node stand in its own rows and the first columns.
template <class R>
struct TreeScratch {
  int* exponent;  ///< T was divided by two to this power.
  R* couplings;   ///< Its subdiagonal, in the last row of each leaf.
  R* eigenvalues;
  MergeVectors<R> merge;
  int ld;
  R* odd_vectors;  ///< Of the nodes at odd depths.
  R* even_vectors;

  template <class Memory>
  BATCHEIG_HOST_DEVICE TreeScratch(Memory& memory, int n)
      : exponent(memory.template take<int>(1)),
        couplings(memory.template take<R>(n)),
        eigenvalues(memory.template take<R>(n)),
        merge(memory, n, n),
        ld(round_up(n, 4)),
        odd_vectors(memory.template take<R>(ld * ceil_div(n, 2))),
        even_vectors(memory.template take<R>(ld * ceil_div(n, 4))) {}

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
