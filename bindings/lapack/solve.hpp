// One call of a LAPACK driver, once its arguments are known to be legal.
#pragma once

#include "batcheig/problem.hpp"

namespace batcheig::lapack {

template <class T>
struct Call {
  const char* driver;  ///< For messages.
  ProblemType type;
  Triangle triangle;
  Selection select;
  MatrixView<const T> a;
  MatrixView<T> b;  ///< Its triangle receives the Cholesky factor.
  Real<T>* values;
  MatrixView<T> vectors;  ///< May be A itself. Left out for JOBZ = 'N'.
};

struct Outcome {
  int info = 0;  ///< LAPACK's: n + i if B's minor of order i is not positive, or else the number of pairs that failed.
  int found = 0;
};

/// Writes only the pairs that it finds. If there are none because of a failure other than B's, the values are NaN.
template <class T>
Outcome solve(const Call<T>& call) noexcept;

}  // namespace batcheig::lapack
