// Spectra and scales that break careless solvers.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

/// Multiple, clustered, graded, decoupled, nearly diagonal or plain.
Matrix of_a_random_kind(Generator& random, Index n, double epsilon) {
  const Matrix dense = random.dense(n);
  const Index width = random.integer(1, 8);
  const double small = std::pow(epsilon, static_cast<double>(random.integer(1, 8)) / 4);
  switch (random.integer(0, 5)) {
    case 0:
      return random.with_spectrum(sequence(n, [&](Index k) { return k / width - 1; }));
    case 1:
      return random.with_spectrum(
          sequence(n, [&](Index k) { return static_cast<double>(k % width) + small * static_cast<double>(k); }));
    case 2:
      return random.with_spectrum(geometric(n, small));
    case 3:
      return hermitian(n, [&](Index i, Index j) { return i % width == j % width ? dense(i, j) : 0; });
    case 4:
      return hermitian(
          n, [&](Index i, Index j) { return i == j ? Complex(static_cast<double>(i % width)) : small * dense(i, j); });
    default:
      return random.dense(n);
  }
}

/// Draws the spectrum, the condition of B, the triangle and the storage.
Case drawn(Generator& random, Index n, const Scalar& scalar, bool on_gpu) {
  const auto coin = [&] { return random.integer(0, 1) == 1; };
  const auto storage = [&] {
    return Storage{coin() ? Layout::row_major : Layout::column_major, random.integer(0, 3), coin() && on_gpu};
  };
  Case result{.a = of_a_random_kind(random, n, scalar.epsilon),
              .triangle = coin() ? Triangle::upper : Triangle::lower,
              .a_storage = storage(),
              .b_storage = storage(),
              .output_storage = storage()};
  // The identity, given or not, leaves the spectrum as it was drawn.
  if (coin()) {
    result.b = random.definite(n, std::pow(10, random.integer(0, 3)));
  } else if (coin()) {
    result.b = identity(n);
  }
  return result;
}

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

TEST_P(Conformance, OrdersEigenvaluesThatDifferInTheLastBit) {
  std::vector<Case> cases;
  for (const Index n : {11, 70}) {
    const double epsilon = scalar().epsilon;
    const std::vector<double> near_one =
        sequence(n, [&](Index k) { return 1 + epsilon * static_cast<double>(k * 3 % n); });
    cases.push_back({diagonal(near_one)});
    cases.push_back({random_.tridiagonal(near_one, std::vector(n, epsilon))});
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

TEST_P(Conformance, SolvesGluedWilkinsonMatrices) {
  std::vector<Case> cases;
  for (const Index n : {21, 63, 147}) {
    const double glue = std::sqrt(scalar().epsilon);
    cases.push_back({random_.tridiagonal(sequence(n, [](Index k) { return std::abs(k % 21 - 10); }),
                                         sequence(n, [&](Index k) { return k % 21 == 20 ? glue : 1; }))});
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

// Poles of the secular equation crowd together with weights of every size, and eigenvalues lie close in pairs.
TEST_P(Conformance, SolvesTridiagonalMatricesWithCouplingsOfEverySize) {
  const auto coupling = [&](Index) {
    return std::pow(scalar().epsilon, static_cast<double>(random_.integer(0, 99)) / 90);
  };
  std::vector<Case> cases;
  for (const Index n : {24, 37, 70}) {
    for (const double entry : {0.0, 1.0}) {
      cases.push_back({random_.tridiagonal(std::vector(n, entry), sequence(n, coupling))});
    }
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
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

TEST_P(Conformance, HugePaddingCostsTheRestNoAccuracy) {
  const double huge = scalar().is_single() ? 1e10 : 1e120;
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) cases.push_back(padded(ordinary(n), {huge}, {huge}));
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

// The penalties lie below 1 / epsilon, just above it, and above its square.
TEST_P(Conformance, APenaltyAtEitherEndCostsTheRestNoAccuracy) {
  const std::vector penalties = scalar().is_single() ? std::vector{1e6, -1e8, 1e10} : std::vector{-1e14, 1e17, 1e120};
  std::vector<Case> cases;
  for (const double penalty : penalties) {
    cases.push_back(penalised(random_, std::vector(18, 3.0), 0, penalty));
    cases.push_back(penalised(random_, std::vector(9, 0.0), penalty, penalty));
    cases.push_back(penalised(random_, std::vector(37, 0.0), penalty, 0));
  }
  // In single precision the squares of its couplings, once scaled, are just above the subnormal numbers.
  cases.push_back(penalised(random_, std::vector(18, 3.0), 0, 1e17));
  cases.push_back(penalised(random_, std::vector(131, 2.0), penalties[1], penalties[0]));
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

// The squares of the other entries underflow, however the matrix is scaled. The GPU promises less.
TEST_P(Conformance, ExtremePenaltiesCostTheRestNoAccuracyOnTheCpu) {
  if (on_gpu()) GTEST_SKIP();
  const double penalty = scalar().is_single() ? 1e35 : 1e220;
  std::vector<Case> cases;
  for (const Index n : {4, 9, 9, 16, 18}) {
    cases.push_back(penalised(random_, std::vector(n, 3.0), 0, penalty));
    cases.push_back(penalised(random_, std::vector(n, 3.0), 0, 1e16));
    cases.push_back(penalised(random_, std::vector(n, 0.0), penalty, penalty));
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

// Such penalties are too low to split off, and a shift that is taken from one cancels the other.
TEST_P(Conformance, ModeratePenaltiesThatMatchCostTheRestNoAccuracy) {
  std::vector<Case> cases;
  for (const double penalty : scalar().is_single() ? std::vector{-1e3, 3e3} : std::vector{1e3, -1e5, 1e7}) {
    // Any stronger, and eliminating the two rows would not give the other pairs to full precision.
    const double weak = std::min(1.0, std::abs(penalty) * std::sqrt(scalar().epsilon));
    for (const Index n : {3, 4, 5, 8, 11, 16, 19}) {
      const double last = penalty + static_cast<double>(n % 2);
      const auto on_diagonal = sequence(n, [&](Index k) { return k == 0 ? penalty : k == n - 1 ? last : 2; });
      const auto beside = sequence(n, [&](Index k) { return k == 0 || k == n - 2 ? weak : 1; });
      cases.push_back({.a = random_.tridiagonal(on_diagonal, beside), .huge_rows = {1, 1}});
      cases.push_back(ordinary(n));
    }
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
}

// The smaller penalty is lost in the difference of the two, and no coupling is negligible beside a zero diagonal.
TEST_P(Conformance, PenaltiesOfVeryDifferentSizesCostTheRestNoAccuracy) {
  const double smaller = scalar().is_single() ? 4e3 : 1e9;
  std::vector<Case> cases;
  for (Index n = 4; n <= 16; ++n) {
    const double larger = (scalar().is_single() ? 6e8 : 1e27) * static_cast<double>(n);
    cases.push_back(penalised(random_, std::vector(n, 0.0), smaller, -larger));
    cases.push_back(penalised(random_, std::vector(n, 0.0), larger, smaller));
  }
  expect_solved(cases);
  expect_solved(cases, {.eigenvalues_only = true});
  // On a GPU, a few problems get the tiny kernels only without the larger orders.
  std::erase_if(cases, [](const Case& each) { return each.a.rows() >= 12; });
  expect_solved(cases);
}

// The reduced matrix has a small last row, and the back-transformation magnifies any error in that row of a vector.
// At higher orders hetrd mixes that row with the others, as LAPACK's does.
TEST_P(Conformance, FindsSinglePairsOfTypes2And3WhereTheLastBasisFunctionIsSmall) {
  std::vector<Case> cases;
  for (const Index n : {3, 5}) {
    const Matrix a = random_.definite(n);
    const Matrix b = diagonal(sequence(n, [&](Index k) { return k < n - 1 ? 1 : 100 * scalar().epsilon; }));
    for (Index k = 0; k < n; ++k) cases.push_back({a, b, index_range(k, k + 1)});
  }
  expect_solved(cases, {.type = ProblemType::abx_x});
  expect_solved(cases, {.type = ProblemType::bax_x});
}

// The squares of these entries run through the subnormal numbers, whether or not the matrix is first scaled up.
TEST_P(Conformance, FindsEigenvaluesAloneBesideEntriesWhoseSquaresUnderflow) {
  std::vector<Case> cases;
  const int step = scalar().is_single() ? 7 : 11;
  for (int exponent = -scalar().max_exponent / 2; exponent > -scalar().max_exponent; exponent -= step) {
    const double tiny = std::ldexp(1.3, exponent);
    cases.push_back({random_.tridiagonal({0, 0, 0, 0}, {tiny, 3, 4})});
    cases.push_back({random_.tridiagonal({0, 0, 0, 0, tiny}, {tiny, 3, 4, 1})});
  }
  expect_solved(cases, {.eigenvalues_only = true});
}

TEST_P(Conformance, SolvesProblemsDrawnAtRandom) {
  for (const ProblemType type : every_type) {
    std::vector<Case> cases;
    for (int k = 0; k < 10; ++k) {
      const Index n = random_.integer(1, k == 0 ? 80 : 40);
      cases.push_back(badly_scaled(drawn(random_, n, scalar(), on_gpu())));
      cases.back().select = random_range(n);
    }
    expect_solved(cases, {.type = type});
  }
}

TEST_P(Large, SolvesManyProblemsDrawnAtRandom) {
  for (const ProblemType type : every_type) {
    std::vector<Case> cases;
    for (int k = 0; k < (on_gpu() ? 40 : 200); ++k) {
      const Index n = random_.integer(1, k % 10 == 0 ? 180 : 50);
      cases.push_back(badly_scaled(drawn(random_, n, scalar(), on_gpu())));
      cases.back().select = random_range(n);
    }
    expect_solved(cases, {.type = type});
    expect_solved(cases, {.type = type, .eigenvalues_only = true});
  }
}

/// B = L L^H, in which function `twin` nearly repeats the one before it, and A = L C L^H with C of norm near one.
/// The eigenvalues are then moderate, and cannot hide an error of the reduction in the residual's scale.
Case with_twin_functions(Generator& random, Index n, Index twin, double epsilon) {
  const Matrix noise = random.dense(n);
  Matrix l = tabulate(n, n, [&](Index i, Index j) { return i > j ? noise(i, j) / 8.0 : Complex(i == j ? 1 : 0); });
  for (Index j = 0; j < twin; ++j) l(twin, j) = l(twin - 1, j);
  l(twin, twin) = 20 * std::sqrt(epsilon);
  l(twin + 1, twin) = 1;
  const auto congruent = [&](const Matrix& middle) {
    const Matrix product = l * middle * adjoint(l);
    return hermitian(n, [&](Index i, Index j) { return product(i, j); });
  };
  return {congruent(random.dense(n)), congruent(identity(n))};
}

TEST_P(Conformance, KeepsTheResidualSmallWhereNeighbouringFunctionsAreNearlyDependent) {
  std::vector<Case> cases;
  const auto add = [&](Index n, Index twin) {
    cases.push_back(with_twin_functions(random_, n, twin, scalar().epsilon));
  };
  for (const Index n : orders_of_each_path()) add(n, n / 3);
  for (Index twin = 1; twin < 6; ++twin) add(7, twin);
  expect_solved(cases);
}

}  // namespace
}  // namespace batcheig::test
