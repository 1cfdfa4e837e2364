// How a caller describes many problems of one order at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "batcheig/problem.hpp"
#include "batcheig/types.hpp"

namespace batcheig {

/// A matrix for each problem of a stack, evenly spaced in memory.
template <class T>
struct StackView {
  T* data = nullptr;
  Index ld = 0;
  Index stride = 0;  ///< Elements from one matrix to the next. An input with a stride of 0 is shared by all problems.
  Layout layout = Layout::column_major;
};

/// `count` problems in strided arrays, such as Fortran's h(:,:,k) or a NumPy array of shape (count, n, n). It means the
/// same as a list of Problem, but the host's work does not grow with the count.
template <class T>
struct Stack {
  using Scalar = T;

  Index count = 0;
  Index n = 0;
  StackView<const T> a{};
  StackView<const T> b{};           ///< Leave it out for B = I.
  const Factor* factors = nullptr;  ///< Kept factors to use instead of B. Only `verify` then reads B.
  Index factor_count = 0;           ///< `count`, or 1 for a factor that all problems share.
  Triangle triangle = Triangle::lower;
  Selection select{};
  Real<T>* values = nullptr;
  Index values_stride = 0;
  StackView<T> vectors{};

  // These two are read in stream order, from the device that holds the matrices.

  /// For `enqueue` only: each problem's order, from 0 to n. It is solved in the leading rows and columns, and 0 skips
  /// it. A problem that is too small for `select` returns those of the selected pairs that it has.
  const std::int32_t* sizes = nullptr;
  /// For `enqueue` only: how many of the selected pairs each problem returns, from the first one on. 0 skips it.
  const std::int32_t* pair_counts = nullptr;
};

/// Device memory that a caller lends to one `enqueue`, until the stream has done that work.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

}  // namespace batcheig
