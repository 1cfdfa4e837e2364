// Batches at fixed strides, as a Fortran code keeps them in h(:,:,k).
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "handles.hpp"

namespace batcheig::test {
namespace {

/// Three problems with A = diag(1, 2, 3, 4) * (k + 1) in the upper triangle, and one B = 4 I for all.
class CStrided : public testing::Test {
 protected:
  static constexpr int64_t count = 3;
  static constexpr int64_t ld = 4;
  static constexpr int64_t bands = 2;
  static constexpr double untouched = -77;

  CStrided() {
    for (int64_t j = 0; j < ld; ++j) {
      s[j * ld + j] = 4;
      for (int64_t k = 0; k < count; ++k) {
        double* column = &h[(k * ld + j) * ld];
        column[j] = static_cast<double>((j + 1) * (k + 1));
        std::fill(column + j + 1, column + ld, NAN);
      }
    }
  }

  batcheig_error solve() {
    const batcheig_error error =
        batcheig_batch_set_strided(batch.get(), count, n.data(), pairs, BATCHEIG_UPPER, h.data(), ld, a_stride, b, b_ld,
                                   0, values.data(), values_stride, vectors.data(), vectors_ld, vectors_stride);
    return error == BATCHEIG_SUCCESS ? batcheig_solve(nullptr, batch.get()) : error;
  }

  /// Checks every word of the outputs, also those that no problem owns.
  void expect_outputs(double b_diagonal) const {
    std::vector<double> expected_values(values.size(), untouched);
    std::vector<double> expected_vectors(vectors.size(), untouched);
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t j = 0; j < std::min(n.at(k), pairs == nullptr ? ld : pairs[k]); ++j) {
        expected_values[k * values_stride + j] = static_cast<double>((j + 1) * (k + 1)) / b_diagonal;
        double* column = &expected_vectors[k * vectors_stride + j * vectors_ld];
        std::fill_n(column, n.at(k), 0);
        column[j] = 1 / std::sqrt(b_diagonal);
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(values[i], expected_values[i], 1e-14) << i;
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      EXPECT_NEAR(std::abs(vectors[i]), std::abs(expected_vectors[i]), 1e-14) << i;
    }
  }

  BatchHandle batch = make_batch(BATCHEIG_FLOAT64);
  std::vector<double> h = std::vector<double>(count * ld * ld);
  std::vector<double> s = std::vector<double>(ld * ld);
  std::vector<double> values = std::vector<double>(count * ld, untouched);
  std::vector<double> vectors = std::vector<double>(count * ld * ld, untouched);
  std::array<int64_t, count> n{3, 4, 2};
  std::array<int64_t, count> m{2, 2, 1};

  const int64_t* pairs = m.data();
  const double* b = s.data();
  int64_t b_ld = ld;
  int64_t a_stride = ld * ld;
  int64_t values_stride = bands;
  int64_t vectors_ld = ld;
  int64_t vectors_stride = ld * bands;
};

TEST_F(CStrided, SolvesProblemsOfDifferentSizesWithASharedB) {
  ASSERT_TRUE(succeeds(solve()));
  expect_outputs(4);
}

TEST_F(CStrided, AZeroInNOrMSkipsTheProblem) {
  n[0] = 0;
  m[2] = 0;
  h[0] = h[2 * a_stride] = NAN;
  ASSERT_TRUE(succeeds(solve()));
  expect_outputs(4);
}

TEST_F(CStrided, DefaultsToAllPairsAndTheIdentity) {
  pairs = nullptr;
  b = nullptr;
  b_ld = 0;
  values_stride = ld;
  vectors_stride = ld * ld;
  ASSERT_TRUE(succeeds(solve()));
  expect_outputs(1);
}

TEST_F(CStrided, TheColumnsOfTheVectorsMayInterleave) {
  vectors_ld = ld * count;
  vectors_stride = ld;
  ASSERT_TRUE(succeeds(solve()));
  expect_outputs(4);
}

TEST_F(CStrided, ASelectionMayReplaceMWithinItsRoom) {
  n[1] = 0;
  m = {bands, bands, 1};
  ASSERT_TRUE(succeeds(solve()));
  EXPECT_TRUE(refused(batcheig_batch_set_interval(batch.get(), BATCHEIG_EVERY_PROBLEM, 0, 9, bands),
                      "problem 2: select needs room for 2 pairs, but the strided batch's m is 1"));
  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch.get())));
  expect_outputs(4);

  ASSERT_TRUE(succeeds(batcheig_batch_set_range(batch.get(), BATCHEIG_EVERY_PROBLEM, 1, 2)));
  ASSERT_TRUE(succeeds(batcheig_solve(nullptr, batch.get())));
  EXPECT_DOUBLE_EQ(values[0], 0.5);
  EXPECT_EQ(values[values_stride], untouched);

  std::array<double, ld> elsewhere{};
  batcheig_batch_set_values(batch.get(), 0, elsewhere.data());
  EXPECT_TRUE(succeeds(batcheig_batch_set_range(batch.get(), 0, 0, ld)));
}

TEST_F(CStrided, DescribesBAloneForFactors) {
  ASSERT_TRUE(succeeds(batcheig_batch_set_strided(batch.get(), count, n.data(), nullptr, BATCHEIG_UPPER, nullptr, 0, 0,
                                                  b, b_ld, 0, nullptr, 0, nullptr, 0, 0)));
  std::array<batcheig_factor*, count> factors{};
  ASSERT_TRUE(succeeds(batcheig_factorise(nullptr, batch.get(), count, factors.data())));
  for (batcheig_factor* factor : factors) {
    EXPECT_NE(factor, nullptr);
    batcheig_factor_destroy(factor);
  }
}

TEST_F(CStrided, RefusesValuesThatWouldOverlap) {
  values_stride = 1;
  EXPECT_TRUE(refused(solve(), "problem 0: values_stride is 1, too short for 2 eigenvalues"));
}

TEST_F(CStrided, RefusesVectorsThatWouldOverlap) {
  vectors_stride = ld * bands - 1;
  EXPECT_TRUE(refused(solve(), "problem 1: vectors_stride is 7, too short for 2 columns"));
  vectors_ld = ld * count - 1;
  vectors_stride = ld;
  EXPECT_TRUE(refused(solve(), "problem 1: vectors_stride is 4"));
}

TEST_F(CStrided, RefusesANegativeStride) {
  a_stride = -1;
  EXPECT_TRUE(refused(solve(), "a_stride is -1"));
}

TEST_F(CStrided, RefusesANullBThatHasALeadingDimension) {
  b = nullptr;
  EXPECT_TRUE(refused(solve(), "problem 0: b.data is null"));
}

TEST_F(CStrided, RefusesSizesThatDoNotFit) {
  m[2] = 3;
  EXPECT_TRUE(refused(solve(), "problem 2: select"));
  n[1] = ld + 1;
  EXPECT_TRUE(refused(solve(), "problem 1: a.ld"));
  n[0] = -1;
  EXPECT_TRUE(refused(solve(), "problem 0: a.n"));
}

}  // namespace
}  // namespace batcheig::test
