// One tridiagonal problem, by divide and conquer, or by QR iteration or bisection if no vectors are wanted.
#pragma once

#include "cpu/arena.hpp"
#include "cpu/linalg/matrix.hpp"
#include "cpu/tridiagonal/merge.hpp"
#include "cpu/tridiagonal/tree.hpp"
#include "cpu/tridiagonal/tridiagonal.hpp"

namespace batcheig::cpu {

/// A real symmetric tridiagonal matrix of order up to n, with the room to diagonalise it. The work goes through
/// share_out, in pieces that depend on the order alone, so the number of threads changes no bit of the result.
template <class R>
class TridiagonalSolver {
 public:
  struct Needs {
    bool vectors = true;
  };

  TridiagonalSolver(BumpAllocator& allocator, int n, Needs needs)
      : diagonal(allocator.take<R>(n)),
        subdiagonal(allocator.take<R>(n)),
        copy_(allocator.take<R>(std::size_t{2} * n)),
        leaf_depth_(allocator.take<int>(1)),
        arrays_(allocator, needs.vectors ? n : 0),
        storage_(allocator, needs.vectors ? n : 0) {}

  /// Leaves the eigenvalues in `diagonal`, ascending. Fails only if the matrix is not finite.
  [[nodiscard]] bool find_values(int n, bool prepare_vectors) const;

  /// Fills `vectors`, which has n rows, with those from the `first` lowest on. find_values must have prepared them.
  void write_vectors(int first, Block<R> vectors) const;

  R* diagonal;
  R* subdiagonal;

 private:
  /// The eigenvectors of a node that are to be formed, and where.
  struct Wanted {
    int first;
    Block<R> vectors;
  };

  void find_values_alone(TridiagonalMatrix<R> block) const;
  void divide_and_conquer(TridiagonalMatrix<R> matrix) const;
  [[nodiscard]] bool solve_leaves(int n, int largest_order) const;
  [[nodiscard]] TridiagonalMatrix<R> tear_off(Node leaf) const;
  void merge_values(Level level) const;
  template <class WantedOf>
  void merge_vectors(Level level, WantedOf wanted_of) const;
  [[nodiscard]] Merge<R> merge_at(Node node) const;

  R* copy_;          ///< Of the diagonal and the subdiagonal, which QR iteration uses up even if it fails.
  int* leaf_depth_;  ///< Of the tree that find_values chose.
  MergeArrays<R> arrays_;
  TreeStorage<R> storage_;
};

}  // namespace batcheig::cpu
