// How a caller describes one problem.
#pragma once

#include <cstddef>
#include <limits>

#include "batcheig/types.hpp"

namespace batcheig {

/// The largest n. Above it, the n^2 + 4 n + 1 words of stedc's workspace would overflow LAPACK's 32-bit integers.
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

/// Which eigenpairs are wanted: all by default. Make others with lowest(), index_range() or value_interval().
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

/// The pairs with lower < lambda <= upper, as in LAPACK. Either end may be infinite. The outputs need room for
/// min(capacity, n) pairs, and `capacity` must be at least 1. ProblemReport::found says how many pairs there are.
constexpr Selection value_interval(double lower, double upper, Index capacity = Selection::to_end) {
  return {0, capacity, lower, upper, true};
}

/// A x = lambda B x, for T = float, double, std::complex<float> or std::complex<double>.
///
/// Inputs are never written and may be shared between problems. Only the named triangle is read, and the imaginary
/// part of the diagonal is ignored. Outputs need room for the m selected pairs only. They are NaN if the problem fails.
/// If fewer than m pairs are found, the rest of the outputs is NaN.
template <class T>
struct Problem {
  using Scalar = T;

  MatrixView<const T> a{};
  MatrixView<const T> b{};              ///< Leave it out for B = I.
  const Factor* factor = nullptr;       ///< A kept factor to use instead of B. Only `verify` then reads B.
  Triangle triangle = Triangle::lower;  ///< Of both A and B.
  Selection select{};
  Real<T>* values = nullptr;  ///< Receives m eigenvalues, ascending.
  MatrixView<T> vectors{};    ///< Receives n x m: B-orthonormal eigenvectors, one in each column.
};

/// The settings that apply to all problems of one call.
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
  /// A cudaStream_t. Before it touches device or pinned arrays, a call waits for this stream and for the legacy default
  /// stream, but for no other. `enqueue` puts its work into this stream instead of waiting.
  void* stream = nullptr;
};

}  // namespace batcheig
