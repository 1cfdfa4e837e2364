// Stacks, and the stream-ordered call on host arrays.
#include <array>
#include <cmath>
#include <vector>

#include "handles.hpp"

namespace batcheig::test {
namespace {

/// Three problems with A = diag(1, 2, 3) * (k + 1) and B = 4 I, each asking for two pairs.
class CStack : public testing::Test {
 protected:
  static constexpr int64_t count = 3;
  static constexpr int64_t n = 3;
  static constexpr int64_t m = 2;
  static constexpr double untouched = -77;
  using Values = std::array<double, count * m>;
  using Codes = std::array<int32_t, count>;

  CStack() {
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t j = 0; j < n; ++j) {
        a[(k * n + j) * n + j] = static_cast<double>((j + 1) * (k + 1));
        b[(k * n + j) * n + j] = 4;
      }
    }
    values.fill(untouched);
    EXPECT_TRUE(succeeds(describe(count)));
  }

  ~CStack() override {
    for (batcheig_factor* factor : factors) batcheig_factor_destroy(factor);
  }

  batcheig_error describe(int64_t problems, int64_t a_stride = n * n) {
    return batcheig_batch_set_stack(batch, problems, n, m, BATCHEIG_LOWER, a.data(), n, a_stride, b.data(), n, n * n,
                                    values.data(), m, vectors.data(), n, n * n);
  }

  batcheig_error solve() { return batcheig_solve(nullptr, batch); }
  batcheig_error enqueue() { return batcheig_enqueue(nullptr, batch, statuses.data(), nullptr, 0); }

  void expect_values(const Values& expected) const {
    for (std::size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(values[i], expected[i], 1e-14) << i;
  }

  static constexpr Values lowest_two{0.25, 0.5, 0.5, 1, 0.75, 1.5};

  BatchHandle owner = make_batch(BATCHEIG_FLOAT64);
  batcheig_batch* batch = owner.get();
  std::array<double, count * n * n> a{};
  std::array<double, count * n * n> b{};
  Values values{};
  std::array<double, count * n * n> vectors{};
  Codes statuses{-1, -1, -1};
  std::array<batcheig_factor*, count> factors{};
};

TEST_F(CStack, IsSolvedEstimatedAndSubmitted) {
  ASSERT_TRUE(succeeds(solve()));
  expect_values(lowest_two);
  double seconds = 0;
  EXPECT_TRUE(succeeds(batcheig_estimate(nullptr, batch, &seconds, nullptr)));
  EXPECT_GT(seconds, 0);

  values.fill(untouched);
  batcheig_job* job = nullptr;
  ASSERT_TRUE(succeeds(batcheig_submit(nullptr, batch, &job)));
  EXPECT_TRUE(succeeds(batcheig_job_wait(job, batch)));
  batcheig_job_destroy(job);
  expect_values(lowest_two);
}

TEST_F(CStack, NamesTheMatrixOfEachFailure) {
  a[0] = NAN;
  b[2 * n * n] = -1;
  EXPECT_EQ(solve(), BATCHEIG_ERROR_PROBLEM_FAILED);
  Codes matrices{};
  ASSERT_TRUE(succeeds(batcheig_batch_get_matrices(batch, count, matrices.data())));
  EXPECT_EQ(matrices, (Codes{BATCHEIG_MATRIX_A, BATCHEIG_MATRIX_NONE, BATCHEIG_MATRIX_B}));
  EXPECT_TRUE(succeeds(enqueue()));
  EXPECT_EQ(statuses, (Codes{BATCHEIG_STATUS_NOT_FINITE, BATCHEIG_STATUS_OK, BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE}));
}

TEST_F(CStack, StaysAStackThroughSettersOfEveryProblem) {
  a[1] = b[n] = NAN;  // In the triangles that the layouts below leave unread.
  batcheig_batch_set_triangle(batch, BATCHEIG_EVERY_PROBLEM, BATCHEIG_UPPER);
  batcheig_batch_set_stack_layouts(batch, BATCHEIG_COLUMN_MAJOR, BATCHEIG_ROW_MAJOR, BATCHEIG_ROW_MAJOR);
  batcheig_batch_set_range(batch, BATCHEIG_EVERY_PROBLEM, 1, 3);
  ASSERT_TRUE(succeeds(enqueue()));
  expect_values({0.5, 0.75, 1, 1.5, 1.5, 2.25});
  EXPECT_NEAR(std::abs(vectors[1 * n + 0]), 0.5, 1e-14);
  EXPECT_TRUE(
      refused(batcheig_batch_set_range(batch, BATCHEIG_EVERY_PROBLEM, 0, 3), "problem 0: select needs room for 3"));
}

TEST_F(CStack, BecomesAListThroughASetterOfOneProblem) {
  batcheig_batch_set_range(batch, 1, 2, 3);
  ASSERT_TRUE(succeeds(solve()));
  expect_values({0.25, 0.5, 1.5, untouched, 0.75, 1.5});
  EXPECT_TRUE(refused(batcheig_batch_set_range(batch, 2, 0, 3), "problem 2: select needs room for 3"));
  EXPECT_TRUE(refused(enqueue(), "the batch is not a stack"));
  EXPECT_TRUE(refused(batcheig_batch_set_stack_layouts(batch, 0, 0, 0), "the batch is not a stack"));
}

TEST_F(CStack, TakesFactorsAsAStackAndKeepsThemAsAList) {
  b[0] = b[n + 1] = b[2 * n + 2] = 1;
  ASSERT_TRUE(succeeds(batcheig_factorise(nullptr, batch, count, factors.data())));
  b.fill(NAN);
  batcheig_batch_set_factor(batch, BATCHEIG_EVERY_PROBLEM, factors[1]);
  ASSERT_TRUE(succeeds(enqueue()));
  expect_values(lowest_two);

  batcheig_batch_set_each_factor(batch, count, factors.data());
  ASSERT_TRUE(succeeds(enqueue()));
  expect_values({1, 2, 0.5, 1, 0.75, 1.5});

  batcheig_batch_set_factor(batch, 2, factors[0]);
  ASSERT_TRUE(succeeds(solve()));
  expect_values({1, 2, 0.5, 1, 3, 6});
}

TEST_F(CStack, EnqueueReadsTheSizesAtEachCall) {
  Codes sizes{1, 4, 0};
  Codes pairs{1, 1, 1};
  ASSERT_TRUE(succeeds(batcheig_batch_set_stack_sizes(batch, sizes.data(), pairs.data())));
  ASSERT_TRUE(succeeds(enqueue()));
  EXPECT_EQ(statuses, (Codes{BATCHEIG_STATUS_OK, BATCHEIG_STATUS_INVALID_SIZE, BATCHEIG_STATUS_OK}));
  expect_values({0.25, untouched, untouched, untouched, untouched, untouched});

  sizes = {3, 3, 2};
  pairs = {2, 2, 2};
  ASSERT_TRUE(succeeds(enqueue()));
  EXPECT_EQ(statuses, Codes{});
  expect_values(lowest_two);
  EXPECT_TRUE(refused(solve(), "only enqueue takes a size"));
  EXPECT_TRUE(refused(batcheig_batch_set_range(batch, 0, 0, 1), "a stack with sizes is for batcheig_enqueue only"));
}

TEST_F(CStack, AStridedBatchOfEqualSizesIsOne) {
  const std::array<int64_t, count> orders{n, n, n};
  const std::array<int64_t, count> pairs{m, m, m};
  batcheig_batch_set_strided(batch, count, orders.data(), pairs.data(), BATCHEIG_LOWER, a.data(), n, n * n, b.data(), n,
                             0, values.data(), m, vectors.data(), n, n * n);
  ASSERT_TRUE(succeeds(enqueue()));
  expect_values(lowest_two);
}

TEST_F(CStack, RefusesMisuses) {
  EXPECT_TRUE(refused(batcheig_enqueue(nullptr, nullptr, statuses.data(), nullptr, 0), "batch is null"));
  EXPECT_TRUE(refused(batcheig_enqueue(nullptr, batch, nullptr, nullptr, 0), "problem 0: statuses is null"));
  EXPECT_TRUE(refused(batcheig_enqueue(nullptr, batch, statuses.data(), nullptr, -1), "workspace_bytes is -1"));
  EXPECT_TRUE(refused(batcheig_get_workspace_bytes(nullptr, batch, nullptr), "bytes is null"));
  EXPECT_TRUE(refused(describe(-1), "count is -1"));
  describe(count, -1);
  EXPECT_TRUE(refused(solve(), "a.stride is -1"));
  EXPECT_TRUE(refused(batcheig_batch_set_range(batch, 0, 0, 1), "a.stride is -1"));
}

}  // namespace
}  // namespace batcheig::test
