// Bad numbers fail their own problem, and no other.
#include <cmath>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

constexpr Failure bad_entry{Status::not_finite, Stage::load};

Failure bad_minor(Index order) { return {Status::not_positive_definite, Stage::potrf, static_cast<int>(order)}; }

void set_pair(Matrix& matrix, Index i, Index j, Complex value) {
  matrix(j, i) = std::conj(value);
  matrix(i, j) = value;
}

/// Appends a case that is expected to fail, for the caller to spoil.
Case& add_failing(std::vector<Case>& cases, const Case& sound, const Failure& failure) {
  cases.push_back(sound);
  cases.back().expected = failure;
  return cases.back();
}

TEST_P(Conformance, FailsProblemsWithNanOrInfinityAlone) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    const Case sound = ordinary(n, lowest(4));
    add_failing(cases, sound, bad_entry).a(0, 0) = nan;
    set_pair(add_failing(cases, sound, bad_entry).a, n - 1, 1, scalar().is_complex ? Complex(0, infinity) : infinity);
    cases.push_back(sound);
    set_pair(*add_failing(cases, sound, bad_entry).b, n - 1, n - 2, nan);
    set_pair(*add_failing(cases, sound, bad_entry).b, n - 1, n - 1, -infinity);
    cases.back().triangle = Triangle::upper;
    cases.back().output_storage = {Layout::row_major, 2, on_gpu()};
  }
  expect_solved(cases);
}

TEST_P(Conformance, FindsANanOrAnInfinityAtEveryPlaceOfTheTriangle) {
  constexpr Index n = 5;
  const Case sound = ordinary(n, lowest(1));
  std::vector<Case> cases;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      set_pair(add_failing(cases, sound, bad_entry).a, i, j, (i + j) % 2 == 0 ? nan : infinity);
      set_pair(*add_failing(cases, sound, bad_entry).b, i, j, (i + j) % 2 == 0 ? infinity : nan);
      cases.back().triangle = Triangle::upper;
    }
  }
  expect_solved(cases);
}

TEST_P(Conformance, NamesTheFirstMinorThatIsNotPositive) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    const Case sound = ordinary(n, lowest(4));
    add_failing(cases, sound, bad_minor(1)).b = Matrix(n, n);
    set_pair(*add_failing(cases, sound, bad_minor(n)).b, n - 1, n - 1, -1);
    cases.push_back(sound);

    // The diagonal gives the later fault away, but only the factorisation finds the earlier one.
    Matrix& b = *add_failing(cases, sound, bad_minor(n / 2 + 1)).b;
    set_pair(b, n / 2, 0, 2);
    b(n - 1, n - 1) = 0;
  }
  expect_solved(cases);
}

TEST_P(Conformance, FailsABWhoseFactorOverflows) {
  const double huge = std::ldexp(1, scalar().max_exponent - 2);
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    Case& spoilt = add_failing(cases, {random_.dense(n), diagonal(std::vector(n, 1 / huge))}, bad_minor(n));
    set_pair(*spoilt.b, n - 1, 0, huge);
  }
  expect_solved(cases);
}

TEST_P(Conformance, ReportsNotFiniteBeforeNotPositiveDefinite) {
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    add_failing(cases, {random_.dense(n), Matrix(n, n)}, bad_entry).a(n - 1, n - 1) = nan;
  }
  expect_solved(cases);
}

TEST_P(Conformance, FailsEigenvaluesThatTheTypeCannotHold) {
  const int large = scalar().max_exponent * 3 / 4;
  std::vector<Case> cases;
  for (const Index n : orders_of_each_path()) {
    add_failing(cases, ordinary(n, lowest(3)), {Status::not_finite, Stage::store}).exponents = {large, -large};
  }
  expect_solved(cases);
  cases.back() = cases.front();
  cases.back().select = value_interval(-infinity, infinity);
  expect_solved(cases, {.eigenvalues_only = true});
}

/// A = 0, and B = L L^H with ones on the diagonal of L and -2^k below it. Both are exact, and L^-1 grows as 2^(k n).
Case with_growing_vectors(Index n, int k) {
  const Matrix l = tabulate(n, n, [&](Index i, Index j) { return i == j ? 1 : i == j + 1 ? -std::ldexp(1, k) : 0; });
  return {.a = Matrix(n, n), .b = l * adjoint(l), .expected = {Status::not_finite, Stage::store}};
}

TEST_P(Conformance, FailsVectorsThatTheTypeCannotHold) {
  const bool single = scalar().is_single();
  const int steep = single ? 10 : 25;
  std::vector cases{with_growing_vectors(single ? 11 : 24, steep), with_growing_vectors(45, steep), ordinary(11),
                    with_growing_vectors(140, single ? 1 : 8)};
  // These overflow only when the scaling is undone.
  cases[0].exponents.b = 16 - scalar().max_exponent;
  cases[1].output_storage = {Layout::row_major, 2, on_gpu()};
  cases.push_back(cases[1]);
  cases.back().select = value_interval(-1, 1);
  expect_solved(cases);
  expect_solved(cases, {.type = ProblemType::abx_x, .verify = true});
  // Without the large problem, a GPU solves them on chip.
  cases.erase(cases.begin() + 3);
  expect_solved(cases);
}

}  // namespace
}  // namespace batcheig::test
