// The accuracy that the library promises.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/matrix.hpp"

namespace batcheig::test {

struct Eigenpairs {
  Index first = 0;  ///< The place of the first value in the whole spectrum.
  std::vector<double> values;
  Matrix vectors;
};

/// Judges order, residual, B-orthogonality and the eigenvalues, for a type whose precision is `epsilon`.
testing::AssertionResult passes_gates(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double epsilon);

}  // namespace batcheig::test
