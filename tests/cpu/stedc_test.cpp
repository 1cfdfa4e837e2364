#include "cpu/stedc.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace batcheig::cpu {
namespace {

/// The second difference matrix, whose eigenpairs are known in closed form.
template <class R>
class SecondDifference {
 public:
  SecondDifference(int n, int first, int count)
      : n_(n), first_(first), diagonal_(n, 2), subdiagonal_(n - 1, -1), values_(count), vectors_(Size(n) * count) {}

  TridiagonalProblem<R> problem() {
    const auto count = static_cast<int>(values_.size());
    return {diagonal_.data(), subdiagonal_.data(), values_.data(), vectors_.data(), n_, first_, count};
  }

  void spoil() { subdiagonal_.back() = std::numeric_limits<R>::quiet_NaN(); }
  [[nodiscard]] bool failed() const { return std::isnan(values_.front()); }

  void expect_solved() const {
    const double tolerance = 10.0 * n_ * std::numeric_limits<R>::epsilon();
    for (Size j = 0; j < values_.size(); ++j) {
      const double angle = std::numbers::pi * static_cast<double>(first_ + j + 1) / (n_ + 1);
      EXPECT_NEAR(values_[j], 2 - 2 * std::cos(angle), tolerance);
      double overlap = 0;
      for (int i = 0; i < n_; ++i) overlap += vectors_[i + j * n_] * std::sin((i + 1) * angle);
      EXPECT_NEAR(std::abs(overlap) * std::sqrt(2.0 / (n_ + 1)), 1, tolerance);
    }
  }

 private:
  using Size = std::size_t;

  int n_;
  int first_;
  std::vector<R> diagonal_;
  std::vector<R> subdiagonal_;
  std::vector<R> values_;
  std::vector<R> vectors_;
};

template <class R>
void expect_ranges_solved_beside_a_failure() {
  SecondDifference<R> large(400, 198, 3);
  SecondDifference<R> spoilt(60, 0, 60);
  SecondDifference<R> whole(30, 0, 30);
  SecondDifference<R> single(1, 0, 1);
  spoilt.spoil();
  stedc<R>(std::vector{large.problem(), spoilt.problem(), whole.problem(), single.problem()});
  EXPECT_TRUE(spoilt.failed());
  for (const auto* solved : {&large, &whole, &single}) solved->expect_solved();
}

TEST(HostStedc, SolvesRangesBesideAFailureInSingle) { expect_ranges_solved_beside_a_failure<float>(); }
TEST(HostStedc, SolvesRangesBesideAFailureInDouble) { expect_ranges_solved_beside_a_failure<double>(); }

}  // namespace
}  // namespace batcheig::cpu
