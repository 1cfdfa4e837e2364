// One B for many problems: shared within a call, or factored once and kept.
#include <cmath>
#include <limits>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

/// Appends a second spin: every case again, with another A and the same memory for B.
void add_other_spin(std::vector<Case>& cases, Generator& random) {
  for (std::size_t k = 0, count = cases.size(); k < count; ++k) {
    Case other = cases[k];
    other.a = random.dense(other.a.rows());
    other.b_from = k;
    cases.push_back(other);
  }
}

TEST_P(Conformance, SolvesProblemsThatShareB) {
  std::vector<Case> cases{ordinary(11), ordinary(11)};
  for (const Index n : orders_of_each_path()) cases.push_back(badly_scaled(ordinary(n, lowest(5))));
  cases[1].b_storage.on_device = on_gpu();
  add_other_spin(cases, random_);
  expect_solved(cases);
}

TEST_P(Conformance, SharesBUnderEveryRequest) {
  std::vector cases(12, ordinary(9));
  for (Case& sharing : cases) {
    sharing.a = random_.dense(9);
    sharing.b_from = 0;
  }
  expect_solved(cases, {.type = ProblemType::bax_x, .verify = true});
  expect_solved(cases, {.eigenvalues_only = true});
  expect_solved(cases, {.verify = true, .cutoff = 1e-4});
}

TEST_P(Conformance, FailsABadAAloneAndABadBWithAllThatShareIt) {
  for (const Index n : {11, 131}) {
    std::vector cases{ordinary(n, lowest(2)), ordinary(n, lowest(2))};
    (*cases[1].b)(2, 2) = -1;
    cases[1].expected = {Status::not_positive_definite, Stage::potrf, 3};
    add_other_spin(cases, random_);
    cases[0].a(0, 0) = std::numeric_limits<double>::quiet_NaN();
    cases[0].expected = {Status::not_finite, Stage::load};
    // Enough other work that the host's threads, too, take the pairs whole.
    if (!on_gpu()) cases.insert(cases.end(), 200, cases[1]);
    expect_solved(cases);
  }
}

TEST_P(Conformance, SolvesAgainstFactorsThatOutliveTheirSolver) {
  std::vector<Case> cases{ordinary(1)};
  for (const Index n : orders_of_each_path()) cases.push_back(badly_scaled(ordinary(n, lowest(6))));
  cases[1].triangle = Triangle::upper;
  cases[2].b_storage = {Layout::row_major, 2, on_gpu()};
  const Factorisation kept = [&] {
    Solver maker(options());
    return Batch(scalar(), cases).factorise(maker);
  }();
  ASSERT_TRUE(kept.report.ok());

  Solver solver(options());
  for (const ProblemType type : every_type) {
    if (type == ProblemType::abx_x) cases.pop_back();
    for (Case& step : cases) step.a = random_.dense(step.a.rows());
    Batch batch(scalar(), cases, {.type = type, .verify = type == ProblemType::bax_x});
    batch.expect_correct(batch.solve(solver, std::span(kept.factors).first(cases.size())));
  }
}

TEST_P(Conformance, KeepsNoFactorOfABadB) {
  const Matrix a = identity(3);
  const Matrix infinite = diagonal({1, std::numeric_limits<double>::infinity(), 1});
  Solver solver(options());
  Batch batch(scalar(), {{a, a}, {a, diagonal({1, -1, 1})}, {a, infinite}, {a}, {.a = a, .b = a, .b_from = 0}});
  const auto [factors, report] = batch.factorise(solver);

  EXPECT_EQ(report.failures(), 2U);
  EXPECT_EQ(report[1].status, Status::not_positive_definite);
  EXPECT_EQ(report[1].minor, 2);
  EXPECT_EQ(report[2].status, Status::not_finite);
  EXPECT_TRUE(factors[0].n() == 3 && factors[4].n() == 3);
  EXPECT_TRUE(factors[1].empty() && factors[2].empty() && factors[3].empty());
  EXPECT_THROW(batch.solve(solver, factors), InvalidProblem);
}

/// The L of the case's B before it was scaled, by way of a copy into a matrix of sevens.
Matrix copied_out(const Factor& factor, const Exponents& exponents, const Scalar& scalar, Triangle triangle,
                  const Storage& storage) {
  const Index n = factor.n();
  StoredMatrix out(scalar, n, n, storage);
  for (Index k = 0; k < n * n; ++k) out.set(k % n, k / n, 7);
  out.upload();
  core::with_scalar_type(scalar.type, [&]<class T>(T) { factor.copy_to(out.view<T>(), triangle); });
  out.download();
  EXPECT_TRUE(out.guards_are_intact());

  return tabulate(n, n, [&](Index i, Index j) {
    const Complex entry = triangle == Triangle::lower ? out.get(i, j) : std::conj(out.get(j, i));
    EXPECT_TRUE(i > j || (i == j ? entry.real() > 0 && entry.imag() == 0 : entry == 7.0)) << i << ", " << j;
    return i < j ? 0 : entry * std::ldexp(1, -exponents.b / 2 - exponents.row(i));
  });
}

TEST_P(Conformance, CopiesAFactorOutUnscaledInEitherTriangle) {
  const std::vector cases{badly_scaled(ordinary(11)), badly_scaled(ordinary(70))};
  Solver solver(options());
  const Factorisation kept = Batch(scalar(), cases).factorise(solver);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const Matrix& b = *cases[k].b;
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const Layout layout : {Layout::column_major, Layout::row_major}) {
        const Matrix l =
            copied_out(kept.factors[k], cases[k].exponents, scalar(), triangle, {layout, 2, on_gpu() && k == 0});
        EXPECT_LE(one_norm(l * adjoint(l) - b), static_cast<double>(b.rows()) * scalar().epsilon * one_norm(b));
      }
    }
  }
}

}  // namespace
}  // namespace batcheig::test
