#include "dispatch/distributor.hpp"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "batcheig/errors.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

/// Each device that has work, and the places of its problems in the batch.
using Portions = std::vector<std::pair<std::size_t, Indices>>;

Portions distribute(std::vector<core::Stack> problems, const std::vector<FakeBehaviour>& gpus,
                    Cpu role = Cpu::in_reserve) {
  const auto call = distributed(std::move(problems), fake_device_set(gpus, role));
  Portions result;
  for (const dispatch::Portion& one : call->distribution.portions)
    result.emplace_back(one.device, indices_of(one.problems));
  return result;
}

TEST(Distributor, SortsLargestFirstAndKeepsTiesInOrder) {
  EXPECT_EQ(distribute(problems_of_orders({3, 9, 1, 9, 3, 40}), {{}}), (Portions{{0, {5, 1, 3, 0, 4, 2}}}));
}

TEST(Distributor, DistributesNothingForNoProblems) {
  EXPECT_EQ(distribute({}, {{.location = 0}, {.location = 1}}), Portions{});
}

TEST(Distributor, KeepsAProblemWithItsArraysAndGivesHostProblemsToTheIdlerDevice) {
  std::vector<core::Stack> problems = problems_of_orders({10, 20, 30, 5, 50, 45, 40});
  problems[0].a.location = problems[1].b.location = problems[2].values.location = problems[3].vectors.location = 5;
  EXPECT_EQ(distribute(problems, {{.location = 5}, {.location = 2}}), (Portions{{0, {6, 2, 1, 0, 3}}, {1, {4, 5}}}));
}

TEST(Distributor, GivesAFasterDeviceMore) {
  const FakeBehaviour fast{.location = 1, .cost = [](const core::Stack&) { return core::Cost{0, 1}; }};
  EXPECT_EQ(distribute(problems_of_orders({3, 3, 3, 3, 3}), {{}, fast}), (Portions{{0, {3}}, {1, {0, 1, 2, 4}}}));
}

TEST(Distributor, GivesTheCpuAHostBatchThatItSolvesSoonerIfItMay) {
  const FakeBehaviour gpu{.cost = [](const core::Stack&) { return core::Cost{10, 1}; }};
  std::vector<core::Stack> few = problems_of_orders({4, 4});
  EXPECT_EQ(distribute(few, {gpu}, Cpu::when_sooner), (Portions{{1, {0, 1}}}));
  EXPECT_EQ(distribute(few, {gpu}, Cpu::in_reserve), (Portions{{0, {0, 1}}}));
  EXPECT_EQ(distribute(problems_of_orders({4, 4, 4, 4}), {gpu}, Cpu::when_sooner), (Portions{{0, {0, 1, 2, 3}}}));
  few[1].a.location = 0;
  EXPECT_EQ(distribute(few, {gpu}, Cpu::when_sooner), (Portions{{0, {0, 1}}}));
}

TEST(Distributor, GivesTheCpuWhatNoGpuCanHoldIfItMay) {
  const FakeBehaviour gpu{.fit = {.largest_order = 8}, .cost = [](const core::Stack&) { return core::Cost{}; }};
  EXPECT_EQ(distribute(problems_of_orders({4, 9}), {gpu}, Cpu::when_sooner), (Portions{{0, {0}}, {1, {1}}}));
}

TEST(Distributor, EstimatesTheGroupsThatRunAtOnce) {
  const dispatch::DeviceSet devices = fake_device_set({{.workers = 2, .group_size = 2, .problem_bytes = 100}});
  const Estimate estimate = dispatch::estimate(*distributed(problems_of_orders({1, 2, 3, 4, 5}), devices), devices);
  EXPECT_EQ(estimate.seconds, 15);
  EXPECT_EQ(estimate.workspace_bytes, 400U);
}

/// Problems of one order, of which those with the same letter share B.
std::vector<core::Stack> problems_with_b(std::string_view letters) {
  static const std::array<char, 26> matrices{};
  std::vector<core::Stack> problems = problems_of_orders(std::vector(letters.size(), 4));
  for (core::Stack& problem : problems) problem.b.data = &matrices.at(letters[problem.index] - 'a');
  return problems;
}

TEST(Distributor, MakesNeighboursOfProblemsThatShareB) {
  std::vector<core::Stack> problems = problems_with_b("cabcabc");
  problems[3].b.conjugated = true;
  problems[2].n = problems[5].n = 9;
  EXPECT_EQ(distribute(problems, {{}}), (Portions{{0, {2, 5, 0, 6, 1, 4, 3}}}));
}

TEST(Distributor, KeepsPairsThatShareBTogetherButSharesOutALongRun) {
  const std::vector<FakeBehaviour> two{{.location = 0}, {.location = 1}};
  EXPECT_EQ(distribute(problems_with_b("aabb"), two), (Portions{{0, {0, 1}}, {1, {2, 3}}}));
  EXPECT_EQ(distribute(problems_with_b("aaaa"), two), (Portions{{0, {0, 1}}, {1, {2, 3}}}));
}

TEST(Distributor, CutsAHostStackBetweenGpusAndLeavesAResidentOneWhole) {
  const dispatch::DeviceSet devices = fake_device_set({{.location = 0}, {.location = 1}});
  for (const std::uint32_t count : {2U, 1000U, 2'000'000'000U}) {
    const auto call = distributed(stack_of(count, 4), devices);
    ASSERT_EQ(call->distribution.portions.size(), 2U);
    EXPECT_EQ(core::StackSpan(call->stacks).size(), count);
    EXPECT_NEAR(static_cast<double>(call->distribution.portions[0].problems.size()), count / 2.0, count / 32.0);
    EXPECT_LE(call->stacks.size(), 32U);
  }
  std::vector<core::Stack> resident = stack_of(3, 4);
  resident[0].a.location = 1;
  EXPECT_EQ(distribute(resident, {{.location = 0}, {.location = 1}}), (Portions{{1, {0, 1, 2}}}));
}

TEST(Distributor, MakesNeighboursOfTheProblemsOfTwoStacksWithTheSameBArray) {
  const std::array<char, 6> matrices{};
  std::vector<core::Stack> spins(2, stack_of(3, 4)[0]);
  spins[0].b = spins[1].b = {.data = matrices.data(), .stride = 1};
  spins[1].index = 3;
  EXPECT_EQ(distribute(spins, {{}}), (Portions{{0, {0, 3, 1, 4, 2, 5}}}));
  spins[1].b.data = &matrices[3];
  EXPECT_EQ(distributed(spins, fake_device_set({{}}))->stacks.size(), 2U);
}

std::string refusal(const std::vector<core::Stack>& problems, const std::vector<FakeBehaviour>& behaviours) {
  try {
    distribute(problems, behaviours);
    return "none";
  } catch (const InvalidProblem& error) {
    return error.what();
  }
}

TEST(Distributor, SendsAProblemToItsFactor) {
  struct FakeFactor final : core::Factor {
    using Factor::Factor;
    void copy_to(const core::MatrixOutput& /*out*/, bool /*conjugated*/) const override {}
  };
  const FakeFactor factor({.backend = Backend::cuda, .location = 1});
  const std::vector<FakeBehaviour> two{{.location = 0}, {.location = 1}};
  std::vector<core::Stack> problems = problems_of_orders({4, 4});
  problems[0].factor = problems[1].factor = &factor;
  EXPECT_EQ(distribute(problems, two), (Portions{{1, {0, 1}}}));
  EXPECT_EQ(refusal(problems, {{.location = 0}}), "problem 0: factor is on GPU 1, which this solver does not use");
  problems[1].a.location = 0;
  EXPECT_EQ(refusal(problems, two), "problem 1: factor is on GPU 1, but an array on GPU 0");
}

TEST(Distributor, RefusesAProblemThatItsDeviceCanNeverHold) {
  const std::vector<core::Stack> problems = problems_of_orders({4, 9});
  EXPECT_EQ(refusal(problems, {{.fit = {9, 100, 100}}}), "none");
  EXPECT_EQ(refusal(problems, {{.fit = {.largest_order = 8}}}),
            "problem 1: a.n is 9, but GPU 0 takes at most 8 in float64");
  EXPECT_EQ(refusal(problems, {{.fit = {9, 101, 100}}}),
            "problem 1: a.n is 9, which needs 101 bytes of workspace, but 100 are available on GPU 0");
}

TEST(Distributor, RefusesAnArrayOnAGpuThatItDoesNotHave) {
  std::vector<core::Stack> problems = problems_of_orders({4, 8});
  problems[0].b.location = 7;
  const std::string message = "problem 0: b.data is on GPU 7, which this solver does not use";
  EXPECT_EQ(refusal(problems, {{}}), message);
  EXPECT_EQ(refusal(problems, {{.location = 0}, {.location = 1}}), message);
}

}  // namespace
}  // namespace batcheig::test
