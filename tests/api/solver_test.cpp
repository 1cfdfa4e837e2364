// Choosing a backend, the life of a solver, and its report.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "api/versioned.hpp"
#include "batcheig/batcheig.hpp"
#include "tests/api/small_problem.hpp"

namespace batcheig::test {
namespace {

class BackendChoice : public testing::Test {
 protected:
  static constexpr const char* variable = "BATCHEIG_BACKEND";

  void SetUp() override {
    if (const char* value = std::getenv(variable)) before_ = value;
  }
  void TearDown() override { before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable); }

  static Backend chosen(const char* environment, Backend option = Backend::automatic) {
    setenv(variable, environment, 1);
    return Solver({option}).backend();
  }

 private:
  std::optional<std::string> before_;
};

TEST_F(BackendChoice, PrefersAGpu) {
  const Backend best = gpu_count() > 0 ? Backend::cuda : Backend::cpu;
  EXPECT_EQ(chosen(""), best);
  EXPECT_EQ(chosen("auto"), best);
}

TEST_F(BackendChoice, FollowsTheEnvironmentUnlessTheOptionsChoose) {
  EXPECT_EQ(chosen("cpu"), Backend::cpu);
  EXPECT_EQ(chosen("cuda", Backend::cpu), Backend::cpu);
}

TEST_F(BackendChoice, NeverFallsBackFromCuda) {
  if (gpu_count() > 0) GTEST_SKIP() << "there is a GPU";
  EXPECT_THROW(chosen("cuda"), BackendUnavailable);
  EXPECT_THROW(chosen("cpu", Backend::cuda), BackendUnavailable);
}

TEST_F(BackendChoice, RefusesWhatItDoesNotKnow) {
  EXPECT_THROW(chosen("gpu"), std::invalid_argument);
  EXPECT_THROW(chosen("", Backend{3}), std::invalid_argument);
  EXPECT_THROW(Solver({Backend::cpu, Tridiagonal{-1}}), std::invalid_argument);
}

TEST(Solver, SolvesAfterAMoveAndItsReportOutlivesIt) {
  SmallProblem small;
  Report report;
  {
    Solver first({Backend::cpu});
    Solver second = std::move(first);
    report = second.solve_batch(std::array{small.problem()});
  }
  EXPECT_NEAR(small.values[1], 0.75, 1e-15);
  ASSERT_EQ(report.size(), 1U);
  EXPECT_EQ(report[0].backend, Backend::cpu);
  EXPECT_EQ(report[0].device, -1);
  EXPECT_THROW(static_cast<void>(report[1]), std::out_of_range);
}

TEST(Solver, EmptyBracesAfterAnArrayAreARequestAndNotACount) {
  SmallProblem small;
  const Problem<double> problems[] = {small.problem()};
  EXPECT_EQ(solve_batch(problems, {}).size(), 1U);
  EXPECT_EQ(default_solver().submit(problems, {}).wait().size(), 1U);
}

TEST(Solver, AnOrderOfZeroSkipsAProblemWhateverItSelects) {
  const std::array problems{Problem<double>{.select = lowest(4)}, Problem<double>{.select = index_range(2, 5)},
                            Problem<double>{.select = value_interval(0, 1)}};
  const Report report = solve_batch(problems);
  EXPECT_TRUE(report.ok());
  for (std::size_t k = 0; k < problems.size(); ++k) EXPECT_EQ(report[k].found, 0);
}

TEST(Solver, SolvesOnTheCpuInAForkedChild) {
  std::array<SmallProblem, 16> storage;
  std::vector<Problem<double>> problems;
  for (SmallProblem& small : storage) problems.push_back(small.problem());
  Solver solver({Backend::cpu});
  ASSERT_TRUE(solver.solve_batch(problems).ok());

  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);  // Turns a hang into a failure.
    std::_Exit(solver.solve_batch(problems).ok() ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Report, StartsEmpty) {
  const Report report;
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.size(), 0U);
  EXPECT_EQ(report.peak_workspace(), 0U);
  EXPECT_EQ(report.seconds(Stage::load), 0);
}

TEST(Names, MatchTheirEnumerators) {
  EXPECT_STREQ(to_string(Status::not_positive_definite), "not_positive_definite");
  EXPECT_STREQ(to_string(Status::cancelled), "cancelled");
  EXPECT_STREQ(to_string(Stage::store), "store");
  EXPECT_STREQ(to_string(Backend::automatic), "auto");
  EXPECT_STREQ(to_string(Tridiagonal::device), "device");
  EXPECT_STREQ(to_string(Status{-1}), "unknown");
}

TEST(Versions, FieldsThatAnOlderCallerLacksGetTheirDefaults) {
  const Problem<float> given{.triangle = Triangle::upper, .select = lowest(3)};
  const auto read = api::read_versioned<Problem<float>>(&given, offsetof(Problem<float>, select));
  EXPECT_EQ(read.triangle, Triangle::upper);
  EXPECT_EQ(read.select.last, Selection::to_end);
}

TEST(Versions, ANewerCallerIsRefused) {
  const std::array<Options, 2> longer{};
  EXPECT_THROW(api::read_versioned<Options>(longer.data(), sizeof(longer)), std::invalid_argument);
}

}  // namespace
}  // namespace batcheig::test
