// Problem types, value intervals, eigenvalues alone, the cutoff and verification.
#include <cmath>
#include <limits>
#include <utility>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

TEST_P(Conformance, SolvesTypesTwoAndThree) {
  std::vector<Case> cases{ordinary(1), {random_.dense(7)}};
  for (const Index n : orders_of_each_path()) cases.push_back(badly_scaled(ordinary(n, index_range(1, n / 2))));
  cases.back().triangle = Triangle::upper;
  for (const ProblemType type : {ProblemType::abx_x, ProblemType::bax_x}) expect_solved(cases, {.type = type});
}

TEST_P(Large, SolvesTypesTwoAndThreeOfSeveralPanels) {
  const std::vector cases{badly_scaled(ordinary(300, lowest(70)))};
  for (const ProblemType type : {ProblemType::abx_x, ProblemType::bax_x}) expect_solved(cases, {.type = type});
}

TEST_P(Conformance, FindsThePairsInAnInterval) {
  std::vector cases{by_value(ordinary(1), {0, 1}), ordinary(8, lowest(3)), by_value(ordinary(9), {0, 9})};
  for (const Index n : orders_of_each_path()) {
    cases.push_back(by_value(ordinary(n), {n / 4, n / 3}, n / 3 + n % 2));
    cases.back().output_storage = {Layout::row_major, 1, on_gpu()};
  }
  cases.push_back(by_value(ordinary(20), {0, 4}, 4));
  cases.push_back(by_value(ordinary(20), {17, 3}, 100));
  cases.push_back({.a = random_.dense(12), .select = value_interval(100, 200), .found = Stretch{}});
  expect_solved(cases);
  expect_solved({by_value(ordinary(20), {5, 6}, 8, ProblemType::bax_x)}, {.type = ProblemType::bax_x});
}

TEST_P(Conformance, MeasuresAnIntervalInTheCallersUnits) {
  Case scaled = by_value(ordinary(20), {5, 6});
  scaled.exponents = {30, -20};
  scaled.select = value_interval(std::ldexp(scaled.select.lower, 50), std::ldexp(scaled.select.upper, 50));
  expect_solved({scaled});
}

TEST_P(Conformance, IncludesTheUpperEndOfAnIntervalAndNotTheLower) {
  std::vector<Case> cases;
  for (const Index n : {10, 45}) {
    const Matrix zero_to_four = diagonal(sequence(n, [](Index k) { return k % 5; }));
    cases.push_back({.a = zero_to_four, .select = value_interval(0, 2), .found = Stretch{n / 5, 2 * n / 5}});
    cases.push_back({.a = zero_to_four, .select = value_interval(-1, 0), .found = Stretch{0, n / 5}});
  }
  expect_solved(cases);
}

// These entries use every bit of a float.
TEST_P(Conformance, TellsTheEndsOfAnIntervalFromTheEntriesOfADiagonalMatrixInEveryType) {
  constexpr Index n = 12;
  const std::vector<double> entries = sequence(n, [](Index k) { return 1.1F + 0.2F * static_cast<float>(k); });
  std::vector<Case> cases;
  for (Index k = 1; k < n; ++k) {
    cases.push_back({.a = diagonal(entries),
                     .b = identity(n),
                     .select = value_interval(entries[k - 1], entries[k]),
                     .found = Stretch{k, 1}});
  }
  for (const ProblemType type : every_type) expect_solved(cases, {.type = type});
}

TEST_P(Conformance, CountsThePairsOfAnIntervalThatDoNotFit) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    cases.push_back(by_value(ordinary(n), {1, 6}, 5));
    cases.back().expected = {Status::output_too_small, Stage::stedc};
  }
  cases.push_back(by_value(ordinary(11), {2, 6}, 6));
  expect_solved(cases);
}

TEST_P(Conformance, ComputesEigenvaluesAlone) {
  std::vector cases{ordinary(1), by_value(ordinary(30), {4, 9}), Case{Matrix(6, 6)}};
  for (const Index n : orders_of_each_path()) cases.push_back(badly_scaled(ordinary(n, random_range(n))));
  cases.push_back({.a = identity(4), .b = Matrix(4, 4), .expected = {Status::not_positive_definite, Stage::potrf, 1}});
  expect_solved(cases, {.eigenvalues_only = true});
  expect_solved({ordinary(20)}, {.type = ProblemType::abx_x, .eigenvalues_only = true});
}

TEST_P(Conformance, NeedsLessWorkspaceForEigenvaluesAlone) {
  const std::vector cases{ordinary(45)};
  EXPECT_LT(expect_solved(cases, {.eigenvalues_only = true}).peak_workspace(), expect_solved(cases).peak_workspace());
}

/// n functions that span only `rank` dimensions. The overlap has the eigenvalue `noise` in the others.
Case dependent(Generator& random, Index n, Index rank, double noise) {
  const Matrix unitary = random.unitary(n);
  const Matrix g = tabulate(rank, n, unitary);
  const Matrix null = tabulate(n - rank, n, [&](Index i, Index j) { return unitary(rank + i, j); });
  const Independent sound{random.dense(rank), random.definite(rank), g};
  return {.a = hermitian(n, adjoint(g) * sound.a * g),
          .b = hermitian(n, adjoint(g) * sound.b * g - adjoint(null) * diagonal(std::vector(n - rank, -noise)) * null),
          .found = Stretch{0, rank},
          .independent = sound};
}

TEST_P(Conformance, DropsTheDependentPartOfABasis) {
  const double noise = 10 * scalar().epsilon;
  std::vector cases{dependent(random_, 3, 2, 0), dependent(random_, 45, 30, noise), dependent(random_, 131, 120, 0)};
  cases.push_back(badly_scaled(dependent(random_, 11, 8, -noise)));
  cases[2].select = lowest(10);
  cases[2].found = {0, 10};
  expect_solved(cases, {.cutoff = 1e-4});
  expect_solved({cases[1]}, {.eigenvalues_only = true, .cutoff = 1e-4});
}

TEST_P(Large, VerifiesOneLargeProblemUnderEachRequest) {
  const auto expect_verified = [&](const Case& only, const Request& request) {
    const ProblemReport report = expect_solved({only}, request)[0];
    EXPECT_TRUE(report.residual < 5 && report.orthogonality < 30) << report.residual << ", " << report.orthogonality;
  };
  expect_verified(with_dependent_functions(random_, ordinary(390), 9), {.verify = true, .cutoff = 1e-4});
  expect_verified(ordinary(399, lowest(70)), {.type = ProblemType::bax_x, .verify = true});
}

TEST_P(Conformance, CutsASelectionShortAtTheRank) {
  const Case of_rank_nine = dependent(random_, 12, 9, 0);
  std::vector<Case> cases;
  for (const auto& [select, found] :
       {std::pair{index_range(7, 11), Stretch{7, 2}}, {index_range(10, 12), {}}, {value_interval(-1e9, 1e9), {0, 9}}}) {
    cases.push_back(of_rank_nine);
    cases.back().select = select;
    cases.back().found = found;
  }
  cases.push_back({.a = identity(3), .b = Matrix(3, 3), .found = Stretch{}, .independent = Independent{}});
  expect_solved(cases, {.cutoff = 1e-4});
}

TEST_P(Conformance, DropsNothingForBadScalingAlone) {
  expect_solved({badly_scaled(ordinary(11)), badly_scaled(ordinary(45)), {random_.dense(7)}, ordinary(1)},
                {.cutoff = 1e-2});
}

TEST_P(Conformance, ACutoffThatDropsNothingChangesNothing) {
  const double huge = scalar().is_single() ? 1e9 : 1e18;
  const Case small{hermitian(2, [](Index i, Index j) { return i == j ? 2 + static_cast<double>(i) : 1; }),
                   hermitian(2, [](Index i, Index j) { return i == j ? 1 : 0.25; })};
  std::vector cases{padded(small, {}, {1e18}), penalised(random_, std::vector(18, 3.0), huge, huge)};
  cases.back().b = identity(18);
  for (const Index n : orders_of_each_path()) cases.push_back(padded(ordinary(n), {huge}, {-huge}));
  Solver solver(options());
  Batch without(scalar(), cases);
  Batch with(scalar(), cases, {.cutoff = 1e-6});
  EXPECT_TRUE(without.solve(solver).ok());
  with.expect_correct(with.solve(solver));
  for (std::size_t k = 0; k < cases.size(); ++k) EXPECT_TRUE(with[k].has_same_bits(without[k])) << "problem " << k;
}

TEST_P(Conformance, PaddingCostsNoAccuracyWhereACutoffDropsSomething) {
  const double huge = scalar().is_single() ? 1e10 : 1e120;
  const std::vector cases{with_dependent_functions(random_, padded(ordinary(2), {}, {huge}), 1),
                          with_dependent_functions(random_, padded(ordinary(40), {-huge}, {huge, huge}), 5),
                          with_dependent_functions(random_, padded(ordinary(129), {}, {huge}), 2)};
  expect_solved(cases, {.cutoff = 1e-4});
}

// Scaled to a unit diagonal, this B has the eigenvalues 1/8 and 15/8. No power of two does that scaling.
TEST_P(Conformance, ComparesTheCutoffWithTheOverlapOfUnitFunctions) {
  const Matrix b = hermitian(2, [](Index i, Index j) { return i == j ? 3 : 3 * 0.875; });
  Solver solver(options());
  EXPECT_EQ(Batch(scalar(), {{b, b}}, {.cutoff = 0.12}).solve(solver)[0].rank, 2);
  EXPECT_EQ(Batch(scalar(), {{b, b}}, {.cutoff = 0.13}).solve(solver)[0].rank, 1);
}

TEST_P(Conformance, DropsAFunctionOfZeroNormButFailsOneOfNegativeNorm) {
  const Matrix g = tabulate(2, 3, [](Index i, Index j) { return j == 2 * i ? 1 : 0; });
  const Matrix a = diagonal({1, 0, 2});
  expect_solved({{.a = a,
                  .b = diagonal({1, 0, 1}),
                  .found = Stretch{0, 2},
                  .independent = Independent{diagonal({1, 2}), identity(2), g}},
                 {.a = a, .b = diagonal({1, -1, -1}), .expected = {Status::not_positive_definite, Stage::potrf, 2}},
                 {.a = a, .b = diagonal({1, nan, 1}), .expected = {Status::not_finite, Stage::load}}},
                {.cutoff = 1e-4});
}

TEST_P(Conformance, VerifiesSoundSolutions) {
  for (const ProblemType type : every_type) {
    std::vector cases{badly_scaled(ordinary(11)), by_value(ordinary(45), {3, 9}, 12, type), Case{random_.dense(20)}};
    if (type == ProblemType::ax_bx) cases.push_back(ordinary(131, lowest(20)));
    const Report report = expect_solved(cases, {.type = type, .verify = true});
    for (std::size_t k = 0; k < report.size(); ++k) {
      EXPECT_TRUE(report[k].residual > 0 && report[k].residual < 5) << report[k].residual;
      EXPECT_TRUE(report[k].orthogonality > 0 && report[k].orthogonality < 30) << report[k].orthogonality;
    }
  }
}

// The factor is that of I, but B = 2 I. The residual is then a third of its scale, or a seventh with the loosest wmax.
TEST_P(Conformance, VerificationExposesAStaleFactor) {
  constexpr Index n = 12;
  const Matrix a = diagonal(sequence(n, [](Index k) { return k + 1; }));
  const double unit = n * scalar().epsilon;
  Solver solver(options());
  const Factorisation stale = Batch(scalar(), {{a, identity(n)}}).factorise(solver);
  for (const ProblemType type : every_type) {
    Batch batch(scalar(), {{a, diagonal(std::vector(n, 2.0))}}, {.type = type, .verify = true});
    const ProblemReport report = batch.solve(solver, stale.factors)[0];
    EXPECT_NEAR(report.residual * unit, 0.24, 0.1);
    EXPECT_NEAR(report.orthogonality * unit, type == ProblemType::bax_x ? 0 : 1, 1e-5);
  }
}

}  // namespace
}  // namespace batcheig::test
