// What a solver promises from one call to the next, and about its resources.
#include <cmath>
#include <limits>
#include <string>
#include <thread>

#include "tests/conformance/fixture.hpp"

namespace batcheig::test {
namespace {

TEST_P(Conformance, RepeatsBitForBitAfterABatchOfNan) {
  std::vector<Case> good;
  std::vector<Case> bad;
  for (const Index n : orders_of_each_path()) {
    good.push_back(ordinary(n, lowest(n / 2)));
    const Matrix nans = hermitian(n + 3, [](Index, Index) { return std::numeric_limits<double>::quiet_NaN(); });
    bad.push_back({nans, nans});
  }
  Solver solver(options());
  Batch before(scalar(), good);
  Batch after(scalar(), good);
  EXPECT_TRUE(before.solve(solver).ok());
  EXPECT_EQ(Batch(scalar(), bad).solve(solver).failures(), bad.size());
  EXPECT_TRUE(after.solve(solver).ok());
  for (std::size_t k = 0; k < good.size(); ++k) EXPECT_TRUE(before[k].has_same_bits(after[k])) << "problem " << k;
}

// Bad input is caught on loading. Here NaN and infinity arise later, and are left all over the workspace.
TEST_P(Conformance, RepeatsBitForBitInAWorkspaceThatHasOverflowed) {
  const double huge = std::ldexp(1, scalar().max_exponent - 2);
  const Matrix overflowing = hermitian(60, [&](Index i, Index j) { return i == j ? 1 / huge : huge; });
  const std::vector good{ordinary(45, lowest(20)), ordinary(11)};
  Solver solver(options());
  Batch before(scalar(), good);
  Batch after(scalar(), good);
  EXPECT_TRUE(before.solve(solver).ok());
  EXPECT_EQ(Batch(scalar(), std::vector(5, Case{overflowing, overflowing})).solve(solver).failures(), 5U);
  EXPECT_TRUE(after.solve(solver).ok());
  EXPECT_TRUE(before[0].has_same_bits(after[0]) && before[1].has_same_bits(after[1]));
}

TEST_P(Large, RepeatsBitForBitWhereOneProblemHasAllTheCores) {
  const std::vector cases{ordinary(520, lowest(100))};
  Solver solver(options());
  Batch first(scalar(), cases);
  Batch second(scalar(), cases);
  EXPECT_TRUE(first.solve(solver).ok() && second.solve(solver).ok());
  EXPECT_TRUE(first[0].has_same_bits(second[0]));
}

TEST_P(Conformance, ServesBatchesThatGrowAndShrink) {
  Solver solver(options());
  for (const auto& [n, count] : {std::pair{6, 3}, {40, 2}, {5, 20}, {70, 1}, {6, 1}}) {
    Batch batch(scalar(), std::vector(count, ordinary(n)));
    batch.expect_correct(batch.solve(solver));
  }
}

TEST_P(Conformance, GoesThroughABatchInPiecesUnderAWorkspaceLimit) {
  std::vector<Case> cases;
  for (Index k = 0; k < 40; ++k) cases.push_back(ordinary(20 + k % 9));
  Options limited = options();
  limited.workspace_limit = expect_solved({ordinary(28)}).peak_workspace() * 3 / 2;
  ASSERT_GT(limited.workspace_limit, 0U);

  const Report report = expect_solved(cases, {}, limited);
  EXPECT_GT(report.peak_workspace(), 0U);
  EXPECT_LE(report.peak_workspace(), limited.workspace_limit);
}

TEST_P(Conformance, RefusesAProblemThatExceedsTheWorkspaceLimit) {
  Options limited = options();
  limited.workspace_limit = 131072;
  try {
    expect_solved({ordinary(5), Case{identity(200), identity(200)}, ordinary(9)}, {}, limited);
    ADD_FAILURE() << "not refused";
  } catch (const InvalidProblem& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.starts_with("problem 1: a.n is 200, which needs ")) << message;
    EXPECT_NE(message.find("but 131072 are available"), std::string::npos) << message;
  }
}

TEST_P(Conformance, TimesStagesOnlyOnRequest) {
  const auto total_seconds = [](const Report& report) {
    double total = 0;
    for (int stage = 0; stage < stage_count; ++stage) total += report.seconds(static_cast<Stage>(stage));
    return total;
  };
  Options timed = options();
  timed.time_stages = true;
  EXPECT_GT(total_seconds(expect_solved({ordinary(40)}, {}, timed)), 0);
  EXPECT_EQ(total_seconds(expect_solved({ordinary(40)})), 0);
}

TEST_P(Conformance, ServesManyThreadsAtOnce) {
  constexpr Index thread_count = 8;
  Solver solver(options());
  std::vector<std::jthread> threads;
  for (Index t = 0; t < thread_count; ++t) {
    threads.emplace_back([&solver, cases = std::vector{ordinary(3 + t), ordinary(34 - t), ordinary(9)}] {
      for (int call = 0; call < 3; ++call) {
        Batch batch(scalar(), cases);
        batch.expect_correct(batch.solve(solver));
      }
    });
  }
}

}  // namespace
}  // namespace batcheig::test
