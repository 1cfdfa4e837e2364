// Batches that are described field by field. The Python tests cover the setters that take arrays.
#include <array>
#include <cmath>
#include <complex>
#include <limits>

#include "batcheig/types.hpp"
#include "handles.hpp"

namespace batcheig::test {
namespace {

constexpr double junk = std::numeric_limits<double>::quiet_NaN();

/// Solves the lower triangle of [2 1; 1 2], whose eigenvalues are 1 and 3.
template <class T>
void expect_solves_in(batcheig_scalar scalar) {
  const std::array<T, 4> a{2, 1, 77, 2};
  std::array<Real<T>, 2> values{};
  std::array<T, 4> vectors{};
  const auto batch = make_batch(scalar, 1);
  batcheig_batch_set_a(batch.get(), 0, a.data(), 2, 2, BATCHEIG_COLUMN_MAJOR);
  batcheig_batch_set_values(batch.get(), 0, values.data());
  batcheig_batch_set_vectors(batch.get(), 0, vectors.data(), 2, 2, BATCHEIG_COLUMN_MAJOR);

  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch.get())));
  EXPECT_NEAR(values[0], 1, 1e-5);
  EXPECT_NEAR(values[1], 3, 1e-5);
  EXPECT_NEAR(std::abs(vectors[2] + vectors[3]), std::sqrt(2.0), 1e-5);
}

TEST(CBatch, SolvesInEachScalarType) {
  expect_solves_in<float>(BATCHEIG_FLOAT32);
  expect_solves_in<double>(BATCHEIG_FLOAT64);
  expect_solves_in<std::complex<float>>(BATCHEIG_COMPLEX64);
  expect_solves_in<std::complex<double>>(BATCHEIG_COMPLEX128);
}

/// Two problems with A = [2 1; 1 2] in the upper triangle, row-major.
class CBatchOfTwo : public testing::Test {
 protected:
  CBatchOfTwo() {
    batcheig_batch_set_a(batch, BATCHEIG_EVERY_PROBLEM, a.data(), 2, 2, BATCHEIG_ROW_MAJOR);
    batcheig_batch_set_triangle(batch, BATCHEIG_EVERY_PROBLEM, BATCHEIG_UPPER);
    for (int k : {0, 1}) {
      batcheig_batch_set_values(batch, k, values.at(k).data());
      batcheig_batch_set_vectors(batch, k, vectors.at(k).data(), 2, 2, BATCHEIG_ROW_MAJOR);
    }
  }

  using Pair = std::array<int32_t, 2>;

  Pair get(batcheig_error (*getter)(const batcheig_batch*, int64_t, int32_t*)) const {
    Pair out{-7, -7};
    EXPECT_TRUE(succeeds(getter(batch, 2, out.data())));
    return out;
  }

  BatchHandle owner = make_batch(BATCHEIG_FLOAT64, 2);
  batcheig_batch* batch = owner.get();
  std::array<double, 4> a{2, 1, junk, 2};
  std::array<std::array<double, 2>, 2> values{};
  std::array<std::array<double, 4>, 2> vectors{};
};

TEST_F(CBatchOfTwo, ASetterChangesOnlyItsProblem) {
  const std::array<double, 4> b{4, junk, 0, 4};
  batcheig_batch_set_b(batch, 1, b.data(), 2, 2, BATCHEIG_COLUMN_MAJOR);
  batcheig_batch_set_range(batch, 1, 1, 2);

  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
  EXPECT_NEAR(values[0][0], 1, 1e-14);
  EXPECT_NEAR(values[0][1], 3, 1e-14);
  EXPECT_NEAR(values[1][0], 0.75, 1e-14);
  EXPECT_NEAR(vectors[1][0] * vectors[1][2], 0.125, 1e-14);
  EXPECT_EQ(values[1][1], 0);
  EXPECT_EQ(vectors[1][1], 0);
}

TEST_F(CBatchOfTwo, AFailedProblemIsAnErrorThatTheGettersExplain) {
  const std::array<double, 4> indefinite{1, 0, 0, -1};
  batcheig_batch_set_b(batch, 1, indefinite.data(), 2, 2, BATCHEIG_COLUMN_MAJOR);

  ASSERT_EQ(batcheig_solve(nullptr, batch), BATCHEIG_ERROR_PROBLEM_FAILED);
  EXPECT_STREQ(batcheig_last_error(),
               "1 of 2 problems failed; problem 1: not_positive_definite in potrf, at B's leading minor of order 2");
  EXPECT_EQ(get(batcheig_batch_get_statuses), (Pair{BATCHEIG_STATUS_OK, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE}));
  EXPECT_EQ(get(batcheig_batch_get_stages), (Pair{BATCHEIG_STAGE_NONE, BATCHEIG_STAGE_POTRF}));
  EXPECT_EQ(get(batcheig_batch_get_minors), (Pair{0, 2}));
  EXPECT_NEAR(values[0][1], 3, 1e-14);
  EXPECT_TRUE(std::isnan(values[1][1]));

  batcheig_batch_set_b(batch, 1, nullptr, 0, 0, BATCHEIG_COLUMN_MAJOR);
  EXPECT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
}

TEST_F(CBatchOfTwo, ReportsWhereItRan) {
  // So small a batch stays on the CPU even where there is a GPU.
  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
  EXPECT_EQ(get(batcheig_batch_get_backends), (Pair{BATCHEIG_BACKEND_CPU, BATCHEIG_BACKEND_CPU}));
  EXPECT_EQ(get(batcheig_batch_get_devices), (Pair{-1, -1}));
}

TEST_F(CBatchOfTwo, AMisuseNamesProblemAndFieldBeforeAnyWork) {
  batcheig_batch_set_a(batch, 1, a.data(), 2, 1, BATCHEIG_ROW_MAJOR);
  EXPECT_TRUE(refused(batcheig_solve(nullptr, batch), "problem 1: a.ld is 1"));
  batcheig_batch_set_a(batch, 1, a.data(), 2, 2, 101);
  EXPECT_TRUE(refused(batcheig_solve(nullptr, batch), "problem 1: a.layout"));
  batcheig_batch_set_a(batch, 1, a.data(), 2, 2, BATCHEIG_ROW_MAJOR);
  batcheig_batch_set_triangle(batch, 1, 'U');
  EXPECT_TRUE(refused(batcheig_solve(nullptr, batch), "problem 1: triangle"));
  EXPECT_EQ(values[0][0], 0);
}

TEST_F(CBatchOfTwo, RefusesIndicesAndArraysThatDoNotFit) {
  const std::array<int64_t, 2> bounds{};
  EXPECT_TRUE(refused(batcheig_batch_set_range(batch, 2, 0, 1), "problem is 2, but the batch has 2 problems"));
  EXPECT_TRUE(refused(batcheig_batch_set_range(batch, -2, 0, 1), "problem is -2"));
  EXPECT_TRUE(refused(batcheig_batch_set_values(batch, BATCHEIG_EVERY_PROBLEM, values.data()), "problem is -1"));
  EXPECT_TRUE(refused(batcheig_batch_set_each_range(batch, 1, bounds.data(), bounds.data()), "count is 1"));
  EXPECT_TRUE(refused(batcheig_batch_set_each_range(batch, 2, bounds.data(), nullptr), "last is null"));
  EXPECT_TRUE(refused(batcheig_batch_reset(batch, -1), "count is -1"));
}

TEST_F(CBatchOfTwo, CountsThePairsInAnInterval) {
  batcheig_batch_set_interval(batch, 0, 2, 4, 2);
  batcheig_batch_set_interval(batch, 1, 0, 4, 1);
  ASSERT_EQ(batcheig_solve(nullptr, batch), BATCHEIG_ERROR_PROBLEM_FAILED);
  EXPECT_STREQ(batcheig_last_error(),
               "1 of 2 problems failed; problem 1: output_too_small in stedc, with 2 pairs in the interval");
  EXPECT_EQ(get(batcheig_batch_get_found), (Pair{1, 2}));
  EXPECT_NEAR(values[0][0], 3, 1e-14);
}

TEST_F(CBatchOfTwo, SolvesAgainstAFactorUntilItIsTakenAway) {
  batcheig_batch_set_b(batch, 0, a.data(), 2, 2, BATCHEIG_ROW_MAJOR);
  std::array<batcheig_factor*, 2> factors{};
  EXPECT_TRUE(refused(batcheig_factorise(nullptr, batch, 1, factors.data()), "count is 1"));
  ASSERT_TRUE(succeeds(batcheig_factorise(nullptr, batch, 2, factors.data())));

  batcheig_batch_set_type(batch, BATCHEIG_ABX_X);
  batcheig_batch_set_factor(batch, 1, factors[0]);
  EXPECT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
  EXPECT_NEAR(values[1][1], 9, 1e-13);
  batcheig_batch_set_factor(batch, 1, nullptr);
  EXPECT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
  EXPECT_NEAR(values[1][1], 3, 1e-13);

  EXPECT_TRUE(refused(batcheig_factor_copy(factors[1], BATCHEIG_LOWER, vectors[0].data(), 2, 2, BATCHEIG_ROW_MAJOR),
                      "the factor is empty"));
  for (batcheig_factor* factor : factors) batcheig_factor_destroy(factor);
}

TEST(CBatch, AStridedBatchOfEigenvaluesNeedsNoVectorsButALongEnoughStride) {
  const std::array<double, 4> a{2, 1, junk, 2};
  const std::array<int64_t, 2> n{2, 2};
  std::array<double, 4> values{};
  const auto batch = make_batch(BATCHEIG_FLOAT64);
  batcheig_batch_set_eigenvalues_only(batch.get(), 1);
  const auto describe = [&](int64_t stride) {
    return batcheig_batch_set_strided(batch.get(), 2, n.data(), nullptr, BATCHEIG_LOWER, a.data(), 2, 0, nullptr, 0, 0,
                                      values.data(), stride, nullptr, 0, 0);
  };
  EXPECT_TRUE(refused(describe(1), "problem 0: values_stride is 1"));
  ASSERT_TRUE(succeeds(describe(2)));
  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch.get())));
  EXPECT_NEAR(values[3], 3, 1e-14);
}

TEST_F(CBatchOfTwo, NeverGivesTheOutcomesOfAnEarlierSolve) {
  Pair statuses{};
  const auto get_statuses = [&](int64_t count) { return batcheig_batch_get_statuses(batch, count, statuses.data()); };
  EXPECT_TRUE(refused(get_statuses(2), "the batch has not been solved"));

  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch)));
  EXPECT_TRUE(refused(get_statuses(1), "count is 1"));

  batcheig_batch_set_range(batch, 0, 0, 3);
  EXPECT_TRUE(refused(batcheig_solve(nullptr, batch), "problem 0: select"));
  EXPECT_TRUE(refused(get_statuses(2), "the batch has not been solved"));
}

TEST(CBatch, AnEmptyBatchNeedsNoArrays) {
  const auto batch = make_batch(BATCHEIG_FLOAT32);
  EXPECT_TRUE(succeeds(batcheig_batch_set_each_a(batch.get(), 0, nullptr, nullptr, nullptr, nullptr)));
  EXPECT_TRUE(succeeds(batcheig_solve(nullptr, batch.get())));
  EXPECT_TRUE(succeeds(batcheig_batch_get_statuses(batch.get(), 0, nullptr)));
}

TEST(CBatch, RefusesACountBeyondTheLimit) {
  const auto batch = make_batch(BATCHEIG_FLOAT32);
  EXPECT_TRUE(refused(batcheig_batch_reset(batch.get(), int64_t{1} << 31),
                      "count is 2147483648, but must be from 0 to 2147483647"));
}

}  // namespace
}  // namespace batcheig::test
