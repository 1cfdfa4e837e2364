// 1-norms by a warp, in which NaN counts as infinite so that no maximum loses it.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/problem.hpp"

namespace batcheig::kernels {

template <class T>
BATCHEIG_DEVICE Real<T> magnitude(T x) {
  if constexpr (is_complex<T>)
    return std::hypot(x.re, x.im);
  else
    return std::fabs(x);
}

/// Gives each lane the sum of |entry(i)| for i in [0, count).
template <class Entry>
BATCHEIG_DEVICE auto sum_of_magnitudes(int count, Entry entry) {
  Real<decltype(entry(0))> sum = 0;
  for (int i = lane(); i < count; i += warp_size) sum += magnitude(entry(i));
  return sum_over_lanes(sum);
}

/// Gives each lane the largest column_sum(j) for j in [0, count).
template <class ColumnSum>
BATCHEIG_DEVICE auto largest_sum(int count, ColumnSum column_sum) {
  using R = decltype(column_sum(0));
  R largest = 0;
  for (int j = lane(); j < count; j += warp_size) {
    const R sum = column_sum(j);
    largest = greater(largest, is_finite(sum) ? sum : static_cast<R>(INFINITY));
  }
  for (int mask = 1; mask < warp_size; mask *= 2) largest = greater(largest, from_partner(largest, mask));
  return largest;
}

/// At least the largest |eigenvalue| of ProblemDescriptor::tridiagonal, and at most three times that.
template <class T>
BATCHEIG_DEVICE Real<T> tridiagonal_norm(const ProblemDescriptor<T>& problem) {
  const Real<T>* diagonal = problem.tridiagonal;
  const Real<T>* below = diagonal + problem.n;
  return largest_sum(problem.n, [=](int j) {
    return (j > 0 ? std::fabs(below[j - 1]) : Real<T>(0)) + std::fabs(diagonal[j]) + std::fabs(below[j]);
  });
}

}  // namespace batcheig::kernels
