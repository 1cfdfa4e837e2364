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

/// The rows at either end that have a huge diagonal entry in A. In B they are those of the identity.
struct HugeRows {
  Index top = 0;
  Index bottom = 0;

  [[nodiscard]] bool any() const { return top + bottom > 0; }
};

/// cond(B) after scaling B to a unit diagonal, which is what the accuracy of a Cholesky factor depends on.
double scaled_condition(const Matrix& b);

/// Replaces the rest of A by its Schur complement, and the entries beside the huge ones by zeros. That changes an
/// eigenvalue by the square of a coupling over a huge entry, relatively.
Matrix decoupled(HugeRows huge, const Matrix& a);

/// Judges order, residual, B-orthogonality and the eigenvalues, for a scalar whose precision is `epsilon`.
/// The residual of each problem type is that of LAPACK's sgt01.
testing::AssertionResult passes_gates(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double epsilon,
                                      ProblemType type = ProblemType::ax_bx);

/// The gates are relative to the largest eigenvalue. This applies them to the pairs that are not huge, as pairs of the
/// problem that is left when the huge rows are eliminated.
testing::AssertionResult passes_gates_without(HugeRows huge, const Matrix& a, const Matrix& b, const Eigenpairs& pairs,
                                              double epsilon, ProblemType type = ProblemType::ax_bx);

}  // namespace batcheig::test
