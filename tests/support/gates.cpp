#include "tests/support/gates.hpp"

#include <algorithm>
#include <cmath>

namespace batcheig::test {
namespace {

struct Gate {
  const char* name;
  double error;
  double scale;
  double limit;
};

Gate residual_gate(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double largest, ProblemType type) {
  const Matrix& z = pairs.vectors;
  const Matrix zw = z * diagonal(pairs.values);
  if (type == ProblemType::ax_bx) {
    return {"residual", one_norm(a * z - b * zw), (one_norm(a) + largest * one_norm(b)) * one_norm(z), 5};
  }
  const Matrix product = type == ProblemType::abx_x ? a * (b * z) : b * (a * z);
  return {"residual", one_norm(product - zw), (one_norm(a) * one_norm(b) + largest) * one_norm(z), 5};
}

}  // namespace

double scaled_condition(const Matrix& b) {
  const auto entry = [&](Index i, Index j) { return b(i, j) / std::sqrt(b(i, i).real() * b(j, j).real()); };
  const std::vector<double> values = eigenvalues(hermitian(b.rows(), entry), identity(b.rows()));
  return values.back() / values.front();
}

Matrix decoupled(HugeRows huge, const Matrix& a) {
  const Index n = a.rows();
  Matrix result = a;
  for (Index k = 0; k < n; ++k) {
    if (k >= huge.top && k < n - huge.bottom) continue;
    result = hermitian(n, [&](Index i, Index j) {
      if (i == k || j == k) return i == j ? a(k, k) : 0;
      return result(i, j) - a(i, k) * a(k, j) / a(k, k);
    });
  }
  return result;
}

testing::AssertionResult passes_gates(const Matrix& a, const Matrix& b, const Eigenpairs& pairs, double epsilon,
                                      ProblemType type) {
  if (!std::ranges::is_sorted(pairs.values)) return testing::AssertionFailure() << "the eigenvalues do not ascend";

  const std::vector<double> spectrum = eigenvalues(a, b, type);
  const double largest = std::max(-spectrum.front(), spectrum.back());
  const double condition = scaled_condition(b);
  const Matrix value_errors = tabulate(1, std::ssize(pairs.values),
                                       [&](Index, Index j) { return pairs.values[j] - spectrum[pairs.first + j]; });

  std::vector<Gate> gates{{"eigenvalue", one_norm(value_errors), largest * condition, 10}};
  if (const Matrix& z = pairs.vectors; z.columns() > 0) {
    const Matrix gram = adjoint(z) * ((type == ProblemType::bax_x ? inverse(b) : b) * z);
    gates.push_back(residual_gate(a, b, pairs, largest, type));
    gates.push_back({"orthogonality", one_norm(gram - identity(z.columns())), condition, 30});
  }
  for (const Gate& gate : gates) {
    const double ratio = gate.error == 0 ? 0 : gate.error / (gate.scale * static_cast<double>(a.rows()) * epsilon);
    if (std::isnan(ratio) || ratio > gate.limit) {
      return testing::AssertionFailure() << "the " << gate.name << " ratio is " << ratio << ", above " << gate.limit;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult passes_gates_without(HugeRows huge, const Matrix& a, const Matrix& b, const Eigenpairs& pairs,
                                              double epsilon, ProblemType type) {
  const Index n = a.rows() - huge.top - huge.bottom;
  const auto inner = [&](const Matrix& m) {
    return hermitian(n, [&](Index i, Index j) { return m(huge.top + i, huge.top + j); });
  };

  Index huge_below = 0;
  for (Index k = 0; k < a.rows(); ++k) huge_below += (k < huge.top || k >= huge.top + n) && a(k, k).real() < 0 ? 1 : 0;

  const Index skipped = std::max<Index>(huge_below - pairs.first, 0);
  const Index count = std::min(std::ssize(pairs.values), huge_below + n - pairs.first) - skipped;
  if (count <= 0) return testing::AssertionSuccess();
  const Eigenpairs moderate{pairs.first + skipped - huge_below,
                            {pairs.values.begin() + skipped, pairs.values.begin() + skipped + count},
                            tabulate(n, pairs.vectors.columns() > 0 ? count : 0,
                                     [&](Index i, Index j) { return pairs.vectors(huge.top + i, skipped + j); })};
  return passes_gates(inner(decoupled(huge, a)), inner(b), moderate, epsilon, type);
}

}  // namespace batcheig::test
