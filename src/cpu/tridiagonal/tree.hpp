// The tree of divide and conquer, and where its nodes keep their matrices.
#pragma once

#include <cstddef>

#include "cpu/arena.hpp"
#include "cpu/linalg/matrix.hpp"

namespace batcheig::cpu {

/// Up to here, QR iteration is faster than another merge.
inline constexpr int largest_leaf_order = 16;

/// The depth of all the leaves of a matrix of order n.
constexpr int leaf_depth(int n, int largest_leaf) {
  int depth = 0;
  while (n > Index{largest_leaf} << depth) ++depth;
  return depth;
}

/// One of the 2^depth diagonal blocks of a level, whose orders differ by at most one.
struct Node {
  int n;
  int depth;
  int index;

  [[nodiscard]] int begin() const { return static_cast<int>(Index{n} * index >> depth); }
  [[nodiscard]] int end() const { return static_cast<int>(Index{n} * (index + 1) >> depth); }
  [[nodiscard]] int size() const { return end() - begin(); }
  [[nodiscard]] Node half(int side) const { return {n, depth + 1, 2 * index + side}; }
};

struct Level {
  int n;
  int depth;

  [[nodiscard]] int node_count() const { return 1 << depth; }
  [[nodiscard]] Node node(int index) const { return {n, depth, index}; }
  [[nodiscard]] Node largest() const { return node(node_count() - 1); }
};

/// Three arrays, each with room for the squares of any level below the root. Two take turns to hold the eigenvectors of
/// a level, and the third holds its mixing matrices. The root's one square lies over the two that its halves leave
/// free.
template <class R>
class TreeStorage {
 public:
  TreeStorage(BumpAllocator& allocator, int n) : memory_(allocator.take<R>(std::size_t{3} * n * width(n))) {}

  /// The root has eigenvectors here only if it is a leaf.
  [[nodiscard]] Block<R> vectors(Node node) const { return square(node.depth % 2 == 1 ? 0 : 1, node); }
  [[nodiscard]] Block<R> mixing(Node node) const { return square(node.depth == 0 ? 1 : 2, node); }

 private:
  /// Half of n, rounded up so that every square starts on a cache line.
  static Index width(Index n) {
    constexpr Index line = workspace_alignment / sizeof(R);
    return (n + 2 * line - 1) / (2 * line) * line;
  }

  [[nodiscard]] Block<R> square(Index array, Node node) const {
    return {memory_ + (array * node.n + node.begin()) * width(node.n), node.size(), node.size()};
  }

  R* memory_;
};

}  // namespace batcheig::cpu
