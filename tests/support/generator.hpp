// Seeded Hermitian matrices, real or complex.
#pragma once

#include <random>
#include <vector>

#include "tests/support/matrix.hpp"

namespace batcheig::test {

class Generator {
 public:
  explicit Generator(bool is_complex) : is_complex_(is_complex) {}

  /// Uniform in [low, high].
  Index integer(Index low, Index high);

  /// Dense, with a 2-norm of order one.
  Matrix dense(Index n);

  Matrix unitary(Index n);

  /// Dense, with these eigenvalues up to rounding.
  Matrix with_spectrum(const std::vector<double>& values);

  /// Dense, with eigenvalues from one down to 1 / condition.
  Matrix definite(Index n, double condition = 10);

  /// If complex, the entries beside the diagonal get random phases.
  Matrix tridiagonal(const std::vector<double>& on_diagonal, const std::vector<double>& beside);

 private:
  Complex gaussian();

  bool is_complex_;
  std::mt19937_64 engine_{2718};
};

/// value(0), ..., value(n - 1).
template <class Value>
std::vector<double> sequence(Index n, Value value) {
  std::vector<double> values(n);
  for (Index k = 0; k < n; ++k) values[k] = static_cast<double>(value(k));
  return values;
}

/// From one to `last` in equal ratios.
std::vector<double> geometric(Index n, double last);

}  // namespace batcheig::test
