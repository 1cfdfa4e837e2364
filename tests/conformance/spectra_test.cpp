// Spectra and scales that break careless solvers.
#include <cmath>
#include <cstdlib>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

TEST_P(Conformance, KeepsVectorsOrthonormalWhereARangeCutsAMultiplet) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    const Matrix fivefold = random_.with_spectrum(sequence(n, [](Index k) { return k / 5; }));
    cases.push_back({.a = fivefold, .select = index_range(2, n / 5 * 5 - 2)});
    const Matrix b = random_.definite(n);
    cases.push_back({b, b, lowest(n / 2)});
  }
  expect_solved(cases);
}

TEST_P(Conformance, ResolvesTightClusters) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    for (const double gap : {scalar().epsilon, 300 * scalar().epsilon}) {
      const auto in_three_clusters = [&](Index k) { return static_cast<double>(k % 3) + gap * static_cast<double>(k); };
      cases.push_back({random_.with_spectrum(sequence(n, in_three_clusters))});
    }
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesGluedWilkinsonMatrices) {
  std::vector<Case> cases;
  for (const Index n : {21, 63, 147}) {
    const double glue = std::sqrt(scalar().epsilon);
    cases.push_back({random_.tridiagonal(sequence(n, [](Index k) { return std::abs(k % 21 - 10); }),
                                         sequence(n, [&](Index k) { return k % 21 == 20 ? glue : 1; }))});
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesMatricesWithNothingToEliminate) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    const std::vector<double> repeating = sequence(n, [&](Index) { return random_.integer(-2, 2); });
    cases.push_back({Matrix(n, n), random_.definite(n)});
    cases.push_back({diagonal(repeating)});
    cases.push_back({random_.tridiagonal(repeating, sequence(n, [](Index k) { return k % 8 == 0 ? 0 : 1; }))});
    cases.push_back({hermitian(n, [](Index, Index) { return 1.0; })});
  }
  expect_solved(cases);
}

// The entries run down into the subnormal numbers, in both directions.
TEST_P(Conformance, SolvesGradedMatrices) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    const std::vector<double> s = geometric(n, std::ldexp(1, -scalar().max_exponent / 2 - 8));
    const Matrix dense = random_.dense(n);
    cases.push_back({hermitian(n, [&](Index i, Index j) { return dense(i, j) * s[i] * s[j]; })});
    cases.push_back({hermitian(n, [&](Index i, Index j) { return dense(i, j) * s[n - 1 - i] * s[n - 1 - j]; })});
  }
  expect_solved(cases);
}

TEST_P(Conformance, SolvesWithAnIllConditionedB) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    cases.push_back({random_.dense(n), random_.definite(n, scalar().is_single() ? 1e4 : 1e12)});
  }
  expect_solved(cases);
}

TEST_P(Conformance, IsIndifferentToTheScalesOfAAndB) {
  const int huge = scalar().max_exponent - 16;
  std::vector<Case> cases;
  const auto add = [&](Index n, int a, int b) { cases.emplace_back(ordinary(n, lowest(n / 2))).exponents = {a, b}; };
  for (const int exponent : {huge, -huge}) {
    for (const Index n : {2, 11, 45}) {
      add(n, exponent, 0);
      add(n, 0, exponent);
    }
    for (const Index n : orders_of_each_path()) add(n, exponent, exponent);
  }
  expect_solved(cases);
}

TEST_P(Conformance, IsIndifferentToTheScaleOfEachBasisFunction) {
  const int widest = scalar().max_exponent / 2 - 16;
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    std::vector<int>& rows = cases.emplace_back(ordinary(n)).exponents.rows;
    for (Index i = 0; i < n; ++i) rows.push_back(static_cast<int>(random_.integer(-widest, widest)));
  }
  expect_solved(cases);
}

}  // namespace
}  // namespace batcheig::test
