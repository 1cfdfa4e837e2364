#include "tests/support/generator.hpp"

#include <algorithm>
#include <cmath>

namespace batcheig::test {

Index Generator::integer(Index low, Index high) { return std::uniform_int_distribution<Index>(low, high)(engine_); }

Matrix Generator::dense(Index n) {
  return hermitian(n, [&](Index, Index) { return gaussian() / std::sqrt(n); });
}

Matrix Generator::unitary(Index n) {
  return orthonormalised(tabulate(n, n, [&](Index, Index) { return gaussian(); }));
}

Matrix Generator::with_spectrum(const std::vector<double>& values) {
  const Index n = std::ssize(values);
  const Matrix q = unitary(n);
  return hermitian(n, q * diagonal(values) * adjoint(q));
}

Matrix Generator::definite(Index n, double condition) { return with_spectrum(geometric(n, 1 / condition)); }

Matrix Generator::tridiagonal(const std::vector<double>& on_diagonal, const std::vector<double>& beside) {
  return hermitian(std::ssize(on_diagonal), [&](Index i, Index j) -> Complex {
    if (i == j) return on_diagonal[j];
    if (i > j + 1) return 0;
    const Complex direction = gaussian();
    return beside[j] * direction / std::abs(direction);
  });
}

Complex Generator::gaussian() {
  std::normal_distribution<double> normal;
  return {normal(engine_), is_complex_ ? normal(engine_) : 0};
}

std::vector<double> geometric(Index n, double last) {
  const auto steps = static_cast<double>(std::max<Index>(n - 1, 1));
  return sequence(n, [&](Index k) { return std::pow(last, static_cast<double>(k) / steps); });
}

}  // namespace batcheig::test
