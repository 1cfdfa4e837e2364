// The Sturm sequence of T at a shift x, which has a sign change for each eigenvalue up to x.
#pragma once

#include "kernels/common/norms.cuh"
#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// T divided by two to the power `exponent`, which brings its norm below one. A whole warp must make it.
template <class R>
struct SturmSequence {
  static constexpr R bound = 2;  ///< Of the spectrum, with room for rounding.

  const R* diagonal;
  int n;
  bool finite;
  int exponent;
  R scale;

  template <class T>
  BATCHEIG_DEVICE explicit SturmSequence(const ProblemDescriptor<T>& problem)
      : diagonal(hw::in_global(problem.tridiagonal)), n(problem.n) {
    const R norm = tridiagonal_norm(problem);
    finite = is_finite(norm);
    exponent = finite && norm >= Limits<R>::smallest ? stored_exponent(norm) + 1 : 0;
    scale = times_power_of_two(R(1), -exponent);
  }

  // These two are not scaled.
  [[nodiscard]] BATCHEIG_DEVICE R below(int row) const { return diagonal[n + row]; }
  [[nodiscard]] BATCHEIG_DEVICE R above(int row) const { return row > 0 ? below(row - 1) : 0; }

  /// The eigenvalues that are at most `shift`: as many as T - shift I has pivots that are not positive.
  [[nodiscard]] BATCHEIG_DEVICE int count_up_to(R shift) const {
    constexpr R least_pivot = 4 * Limits<R>::smallest;
    int count = 0;
    R eliminated = 0;
    BATCHEIG_UNROLL_BY(4)
    for (int i = 0; i < n; ++i) {
      const R pivot = (diagonal[i] * scale - shift) - eliminated;
      const R coupling = below(i) * scale;
      count += pivot > 0 ? 0 : 1;
      eliminated =
          coupling * coupling * reciprocal(pivot > 0 ? greater(pivot, least_pivot) : lesser(pivot, -least_pivot));
    }
    return count;
  }
};

}  // namespace batcheig::kernels
