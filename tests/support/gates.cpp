#include "tests/support/gates.hpp"

#include <algorithm>
#include <cmath>

namespace batcheig::test {
namespace {

/// cond(B) after scaling B to a unit diagonal, which is what the accuracy of a Cholesky factor depends on.
double scaled_condition(const Matrix& b) {
  const auto entry = [&](Index i, Index j) { return b(i, j) / std::sqrt(b(i, i).real() * b(j, j).real()); };
  const std::vector<double> values = eigenvalues(hermitian(b.rows(), entry), identity(b.rows()));
  return values.back() / values.front();
}

struct Gate {
  const char* name;
  double error;
  double scale;
  double limit;
};

}  // namespace

testing::AssertionResult passes_gates(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double epsilon) {
  if (!std::ranges::is_sorted(pairs.values)) return testing::AssertionFailure() << "the eigenvalues do not ascend";

  const std::vector<double> spectrum = eigenvalues(a, b);
  const double largest = std::max(-spectrum.front(), spectrum.back());
  const double condition = scaled_condition(b);
  const Matrix& z = pairs.vectors;
  const Matrix bz = b * z;
  const Matrix value_errors =
      tabulate(1, z.columns(), [&](Index, Index j) { return pairs.values[j] - spectrum[pairs.first + j]; });

  for (const Gate& gate : {
           Gate{"residual", one_norm(a * z - bz * diagonal(pairs.values)),
                (one_norm(a) + largest * one_norm(b)) * one_norm(z), 5},
           Gate{"orthogonality", one_norm(adjoint(z) * bz - identity(z.columns())), condition, 30},
           Gate{"eigenvalue", one_norm(value_errors), largest * condition, 10},
       }) {
    const double ratio = gate.error == 0 ? 0 : gate.error / (gate.scale * static_cast<double>(a.rows()) * epsilon);
    if (std::isnan(ratio) || ratio > gate.limit) {
      return testing::AssertionFailure() << "the " << gate.name << " ratio is " << ratio << ", above " << gate.limit;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace batcheig::test
