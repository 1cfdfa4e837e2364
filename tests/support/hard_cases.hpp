// The kinds of problems that break careless solvers.
#pragma once

#include <span>

#include "tests/support/batch.hpp"
#include "tests/support/generator.hpp"

namespace batcheig::test {

struct HardKind {
  const char* name;
  /// Draws a problem of order n > 3. Its entries are near one, or else they fit the scalar with room to be scaled.
  Case (*draw)(Generator& random, Index n, const Scalar& scalar);
};

std::span<const HardKind> hard_kinds();

/// The same with each basis function, A and B scaled far from one.
Case badly_scaled(Generator& random, Case original, const Scalar& scalar);

/// Adds rows at either end that have these entries on the diagonal of A, ones on that of B, and zeros beside them.
Case padded(const Case& original, const std::vector<double>& before, const std::vector<double>& after);

/// A tridiagonal A with couplings of size one, whose first or last diagonal entry is a penalty, unless that is zero.
Case penalised(Generator& random, std::vector<double> on_diagonal, double first, double last);

/// The same problem in a basis with `extra` more functions, which span no more. Huge rows are not mixed with others.
Case with_dependent_functions(Generator& random, const Case& original, Index extra);

}  // namespace batcheig::test
