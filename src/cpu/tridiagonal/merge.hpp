// What the steps of one merge hand to each other.
//
// A node is diag(Q1, Q2) (D + rho z z^T) diag(Q1, Q2)^T, where Q1, Q2 and D are the eigenpairs of its halves, and z is
// the last row of Q1 beside the first of Q2, over sqrt(2). A column with a negligible z is uncoupled, and already an
// eigenvector. The other eigenvectors are the coupled columns times a mixing matrix, which has a row for each of them.
//
// Rows whose entries of D are close form a chain, which is one pole of the secular equation. LAPACK rotates such
// columns into each other. Here the rotations are part of the mixing matrix, so diag(Q1, Q2) keeps its zero blocks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/arena.hpp"
#include "cpu/linalg/matrix.hpp"

namespace batcheig::cpu {

inline constexpr int no_row = -1;

template <class R>
struct Eigenpair {
  enum class Source : std::uint8_t {
    root,       ///< Of the secular equation, after pole `index`.
    joined,     ///< Set aside when row `index` joined a chain.
    uncoupled,  ///< Column `index` of diag(Q1, Q2).
  };

  R value;
  Source source;
  int index;
  int mixed_before = 0;  ///< How many lower pairs have a column in the mixing matrix.

  [[nodiscard]] bool is_mixed() const { return source != Source::uncoupled; }
};

struct MergeCounts {
  std::array<int, 2> coupled;  ///< The columns of each half.
  int poles;

  [[nodiscard]] int rows() const { return coupled[0] + coupled[1]; }
};

/// The merges of a level share these arrays, each from the first row of its node.
template <class R>
struct MergeArrays {
  MergeArrays(BumpAllocator& allocator, std::size_t n) {
    for_each_array([&]<class U>(U*& array) { array = allocator.take<U>(n); });
  }

  [[nodiscard]] MergeArrays from(int row) const {
    MergeArrays part = *this;
    part.for_each_array([&](auto*& array) { array += row; });
    return part;
  }

  MergeCounts* counts;  ///< Only the first is used.
  Eigenpair<R>* pairs;

  // By column of diag(Q1, Q2).
  int* partner;  ///< Columns trade places in pairs, to bring the coupled ones to the front of their half.

  // By row of the mixing matrix.
  R* z;
  int* previous_row;  ///< In its chain.
  R* row_pole;
  R* numerator;  ///< The z for which the computed roots are exact, up to a factor.

  // By pole, ascending.
  R* pole;
  R* pole_z;  ///< The norm of z over the chain.
  int* last_row;
  R* origin;  ///< The root after the pole is origin + offset, where origin is the pole nearest to that root.
  R* offset;

 private:
  template <class Function>
  void for_each_array(Function function) {
    const auto visit = [&](auto*&... arrays) { (function(arrays), ...); };
    visit(counts, pairs, partner, z, previous_row, row_pole, numerator, pole, pole_z, last_row, origin, offset);
  }
};

template <class R>
struct Merge : MergeArrays<R> {
  int size;
  std::array<Block<R>, 2> halves;  ///< Q1 and Q2.
  Block<R> mixing;
  R* values;   ///< D, ascending in each half. In the end the node's eigenvalues, ascending.
  R unit;      ///< The coupling's power of two, in which it, the poles and the roots are measured.
  R coupling;  ///< The subdiagonal entry between the halves.

  [[nodiscard]] R rho() const { return 2 * std::abs(coupling); }
  [[nodiscard]] int left_size() const { return halves[0].rows; }
  [[nodiscard]] int side_of(int column) const { return column < left_size() ? 0 : 1; }

  /// The entries that a column of diag(Q1, Q2) has in its own half.
  [[nodiscard]] R* half_column(int column) const {
    return &halves[side_of(column)](0, column - side_of(column) * left_size());
  }
};

}  // namespace batcheig::cpu
