// The accuracy that the library promises.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/matrix.hpp"

namespace batcheig::test {

struct Eigenpairs {
  Index first = 0;  ///< The place of the first value in the whole spectrum.
  std::vector<double> values;
  Matrix vectors;  ///< Without columns, only the values are judged.
};

/// Judges order, residual, B-orthogonality and the eigenvalues, for a scalar whose precision is `epsilon`.
/// The residual of each problem type is that of LAPACK's sgt01.
testing::AssertionResult passes_gates(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double epsilon,
                                      ProblemType type = ProblemType::ax_bx);

}  // namespace batcheig::test
