#include "tests/support/batch.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace batcheig::test {
namespace {

Complex scaled(Complex x, int exponent) { return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)}; }

}  // namespace

StoredCase::StoredCase(const Scalar& scalar, Case description, const Request& request)
    : scalar_(scalar),
      request_(request),
      case_(std::move(description)),
      a_(store_input(case_.a, case_.a_storage, case_.exponents.a, request.type == ProblemType::ax_bx ? 1 : -1)),
      values_(scalar.real(), count(), 1, {.on_device = case_.output_storage.on_device}),
      vectors_(scalar, n(), count(), case_.output_storage) {
  if (case_.b) b_ = store_input(*case_.b, case_.b_storage, case_.exponents.b, 1);
  values_.upload();
  vectors_.upload();
  inputs_before_ = input_bytes();
}

Index StoredCase::count() const { return std::min(case_.select.last, n()) - case_.select.first; }

/// Also rounds `matrix` to what was stored, since that is the problem by which the solver must be judged.
StoredMatrix StoredCase::store_input(Matrix& matrix, const Storage& storage, int exponent, int row_sign) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  StoredMatrix stored(scalar_, n(), n(), storage);
  for (Index j = 0; j < n(); ++j) {
    for (Index i = 0; i < n(); ++i) {
      const int shift = exponent + row_sign * (case_.exponents.row(i) + case_.exponents.row(j));
      stored.set(i, j, scaled(matrix(i, j), shift));
      const Complex rounded = stored.get(i, j);
      matrix(i, j) = scaled(rounded, -shift);
      if (i == j) stored.set(i, j, {rounded.real(), i % 2 == 0 ? rounded.real() / 4 : nan});
      if (case_.triangle == Triangle::lower ? i < j : i > j) stored.set(i, j, {nan, nan});
    }
  }
  stored.upload();
  return stored;
}

std::vector<std::byte> StoredCase::input_bytes() const {
  std::vector<std::byte> bytes = a_.bytes();
  if (b_) bytes.insert(bytes.end(), b_->bytes().begin(), b_->bytes().end());
  return bytes;
}

void StoredCase::download() {
  a_.download();
  if (b_) b_->download();
  values_.download();
  vectors_.download();
}

void StoredCase::expect_correct(const ProblemReport& report) const {
  SCOPED_TRACE(testing::Message() << "n = " << n() << ", " << count() << " pairs from " << case_.select.first);
  EXPECT_TRUE(input_bytes() == inputs_before_) << "an input was written";
  EXPECT_TRUE(values_.guards_are_intact() && vectors_.guards_are_intact()) << "memory beside an output was written";
  ASSERT_STREQ(to_string(report.status), to_string(case_.expected.status));
  EXPECT_STREQ(to_string(report.stage), to_string(case_.expected.stage));
  EXPECT_EQ(report.minor, case_.expected.minor);
  const bool ok = report.status == Status::ok;
  ASSERT_EQ(report.found, ok || report.status == Status::output_too_small ? expected_stretch().count : 0);
  const Index written = ok ? report.found : 0;
  EXPECT_TRUE(values_.is_nan_from(written, 0) && (request_.eigenvalues_only || vectors_.is_nan_from(0, written)))
      << "room that holds no pair is not NaN";
  if (!ok || count() == 0) return;

  EXPECT_EQ(report.rank, case_.independent ? case_.independent->a.rows() : n());
  EXPECT_NE(std::isnan(report.residual), request_.verify);
  EXPECT_NE(std::isnan(report.orthogonality), request_.verify);
  for (Index j = 0; j < written && case_.select.by_value; ++j) {
    EXPECT_GT(values_.get(j, 0).real(), case_.select.lower);
    EXPECT_LE(values_.get(j, 0).real(), case_.select.upper);
  }
  if (written > 0) expect_accurate();
}

void StoredCase::expect_accurate() const {
  const Exponents& exponents = case_.exponents;
  const ProblemType type = request_.type;
  const auto vector_entry = [&](Index i, Index j) {
    return scaled(vectors_.get(i, j), (type == ProblemType::bax_x ? -1 : 1) * (exponents.b / 2 + exponents.row(i)));
  };
  const auto [first, found] = expected_stretch();
  Eigenpairs pairs{first, {}, tabulate(n(), request_.eigenvalues_only ? 0 : found, vector_entry)};
  const int value_exponent = exponents.of_values(type);
  for (Index j = 0; j < found; ++j) pairs.values.push_back(std::ldexp(values_.get(j, 0).real(), -value_exponent));

  const auto expect_pairs_of = [&](const Matrix& a, const Matrix& b, double epsilon) {
    EXPECT_TRUE(passes_gates(a, b, pairs, epsilon, type));
    if (!case_.huge_rows.any()) return;
    EXPECT_TRUE(passes_gates_without(case_.huge_rows, a, b, pairs, epsilon, type));
  };
  if (const auto& independent = case_.independent) {
    pairs.vectors = independent->g * pairs.vectors;
    expect_pairs_of(independent->a, independent->b, Independent::slack * scalar_.epsilon);
  } else {
    expect_pairs_of(case_.a, case_.b ? *case_.b : identity(n()), scalar_.epsilon);
  }
}

bool StoredCase::has_same_bits(const StoredCase& other) const {
  return values_.bytes() == other.values_.bytes() && vectors_.bytes() == other.vectors_.bytes();
}

Batch::Batch(const Scalar& scalar, const std::vector<Case>& cases, const Request& request)
    : scalar_(scalar), request_(request) {
  cases_.reserve(cases.size());
  for (const Case& description : cases) cases_.emplace_back(scalar, description, request);
}

template <class T>
std::vector<Problem<T>> Batch::problems() {
  std::vector<Problem<T>> problems;
  for (StoredCase& stored : cases_) {
    problems.push_back(stored.problem<T>());
    if (const auto other = stored.description().b_from) problems.back().b = cases_[*other].problem<T>().b;
  }
  return problems;
}

Report Batch::solve(Solver& solver, std::span<const Factor> factors) {
  Report report = core::with_scalar_type(scalar_.type, [&]<class T>(T) {
    std::vector<Problem<T>> described = problems<T>();
    for (std::size_t k = 0; k < factors.size(); ++k) {
      described[k].factor = &factors[k];
      if (!request_.verify) described[k].b = {};
    }
    return solver.solve_batch(described, request_);
  });
  for (StoredCase& stored : cases_) stored.download();
  return report;
}

Factorisation Batch::factorise(Solver& solver) {
  return core::with_scalar_type(scalar_.type, [&]<class T>(T) { return solver.factorise(problems<T>()); });
}

void Batch::expect_correct(const Report& report) const {
  ASSERT_EQ(report.size(), cases_.size());
  std::size_t failures = 0;
  for (std::size_t k = 0; k < cases_.size(); ++k) {
    SCOPED_TRACE(testing::Message() << "problem " << k);
    cases_[k].expect_correct(report[k]);
    failures += report[k].status == Status::ok ? 0 : 1;
  }
  EXPECT_EQ(report.failures(), failures);
}

}  // namespace batcheig::test
