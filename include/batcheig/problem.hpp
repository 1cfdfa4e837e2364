// How a caller describes one problem.
#pragma once

#include <cstddef>
#include <limits>

#include "batcheig/types.hpp"

namespace batcheig {

/// The largest order that the interface takes: LAPACK counts the n^2 + 4 n + 1 words of stedc's workspace in 32 bits.
inline constexpr Index max_order = 46000;

/// The most problems in one call.
inline constexpr std::size_t max_batch_size = 2'147'483'647;

class Factor;

/// A matrix of n rows that the caller owns, in host or device memory.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index n = 0;
  Index ld = 0;  ///< Elements from one column to the next, or from one row to the next if row-major.
  Layout layout = Layout::column_major;
};

/// Which eigenpairs are wanted: all of them by default. The functions below make the others.
struct Selection {
  static constexpr Index to_end = std::numeric_limits<Index>::max();

  Index first = 0;
  Index last = to_end;  ///< If by_value, the number of pairs that the outputs have room for.
  double lower = 0;
  double upper = 0;
  bool by_value = false;
};

constexpr Selection all() { return {}; }
constexpr Selection lowest(Index count) { return {0, count}; }

/// The pairs [first, last), counted from zero in ascending order.
constexpr Selection index_range(Index first, Index last) { return {first, last}; }

/// The pairs with lower < lambda <= upper, as in LAPACK; either end may be infinite. The outputs have room for
/// `capacity` of them, which is at least 1, or for n if that is less. ProblemReport::found says how many there are.
constexpr Selection value_interval(double lower, double upper, Index capacity = Selection::to_end) {
  return {0, capacity, lower, upper, true};
}

/// A x = lambda B x, for T = float, double, std::complex<float> or std::complex<double>.
///
/// Inputs are never written and may be shared between problems. Only the named triangle is read, and the imaginary
/// part of the diagonal is ignored. Outputs need room for the m selected pairs only. They are NaN if the problem fails,
/// and so is the room that is left if fewer than m pairs are found.
template <class T>
struct Problem {
  using Scalar = T;

  MatrixView<const T> a{};
  MatrixView<const T> b{};              ///< Leave it out for B = I.
  const Factor* factor = nullptr;       ///< Stands in for B, which is then read for verification only.
  Triangle triangle = Triangle::lower;  ///< Of both A and B.
  Selection select{};
  Real<T>* values = nullptr;  ///< Receives m eigenvalues, ascending.
  MatrixView<T> vectors{};    ///< Receives n x m: B-orthonormal eigenvectors, one in each column.
};

/// What one call asks of all its problems.
struct Request {
  ProblemType type = ProblemType::ax_bx;
  /// Skips all work on the eigenvectors, and ignores Problem::vectors.
  bool eigenvalues_only = false;
  /// Measures each problem's residual and orthogonality where it was solved, for the report. Needs the eigenvectors.
  bool verify = false;
  /// For nearly dependent bases, in type 1. If it is not zero, B is scaled to a unit diagonal, its eigenvectors with
  /// eigenvalues below the cutoff are dropped, and the problem is solved in the span of the others. So there are only
  /// ProblemReport::rank pairs, and a range that reaches past them finds fewer than it asks for.
  double cutoff = 0;
  /// The cudaStream_t whose work so far must end before device or pinned arrays are read or written. The legacy
  /// default stream is always waited for, and nothing else is. `enqueue` puts its work into this stream instead.
  void* stream = nullptr;
};

}  // namespace batcheig
