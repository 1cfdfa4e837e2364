// How a caller describes one problem.
#pragma once

#include <limits>

#include "batcheig/types.hpp"

namespace batcheig {

/// The largest order that the interface takes: LAPACK counts the n^2 + 4 n + 1 words of stedc's workspace in 32 bits.
inline constexpr Index max_order = 46000;

/// A matrix of n rows that the caller owns, in host or device memory.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index n = 0;
  Index ld = 0;  ///< Elements from one column to the next, or from one row to the next if row-major.
  Layout layout = Layout::column_major;
};

/// The eigenpairs [first, last), counted from zero in ascending order. All of them by default.
struct Selection {
  static constexpr Index to_end = std::numeric_limits<Index>::max();

  Index first = 0;
  Index last = to_end;
};

constexpr Selection all() { return {}; }
constexpr Selection lowest(Index count) { return {0, count}; }
constexpr Selection index_range(Index first, Index last) { return {first, last}; }

/// A x = lambda B x, for T = float, double, std::complex<float> or std::complex<double>.
///
/// Inputs are never written and may be shared between problems. Only the named triangle is read, and the imaginary
/// part of the diagonal is ignored. Outputs need room for the m selected pairs only, and are NaN if the problem fails.
template <class T>
struct Problem {
  using Scalar = T;

  MatrixView<const T> a{};
  MatrixView<const T> b{};              ///< Leave it out for B = I.
  Triangle triangle = Triangle::lower;  ///< Of both A and B.
  Selection select{};
  Real<T>* values = nullptr;  ///< Receives m eigenvalues, ascending.
  MatrixView<T> vectors{};    ///< Receives n x m: B-orthonormal eigenvectors, one in each column.
};

}  // namespace batcheig
