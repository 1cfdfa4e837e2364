#include "dispatch/planner.hpp"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "batcheig/errors.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

/// Each device that has work, and the places of its tasks in the batch.
using Plan = std::vector<std::pair<std::size_t, Indices>>;

Plan plan(std::vector<core::Task> tasks, const std::vector<FakeBehaviour>& gpus, Cpu role = Cpu::in_reserve) {
  const auto call = planned(std::move(tasks), fake_device_set(gpus, role));
  Plan result;
  for (const dispatch::Placement& one : call->plan.placements) result.emplace_back(one.device, indices_of(one.tasks));
  return result;
}

TEST(Planner, SortsLargestFirstAndKeepsTiesInOrder) {
  EXPECT_EQ(plan(tasks_of_orders({3, 9, 1, 9, 3, 40}), {{}}), (Plan{{0, {5, 1, 3, 0, 4, 2}}}));
}

TEST(Planner, PlansNothingForNoTasks) { EXPECT_EQ(plan({}, {{.location = 0}, {.location = 1}}), Plan{}); }

TEST(Planner, KeepsATaskWithItsArraysAndGivesHostTasksToTheIdlerDevice) {
  std::vector<core::Task> tasks = tasks_of_orders({10, 20, 30, 5, 50, 45, 40});
  tasks[0].a.location = tasks[1].b.location = tasks[2].values_location = tasks[3].vectors.location = 5;
  EXPECT_EQ(plan(tasks, {{.location = 5}, {.location = 2}}), (Plan{{0, {6, 2, 1, 0, 3}}, {1, {4, 5}}}));
}

TEST(Planner, GivesAFasterDeviceMore) {
  const FakeBehaviour fast{.location = 1, .cost = [](const core::Task&) { return core::Cost{0, 1}; }};
  EXPECT_EQ(plan(tasks_of_orders({3, 3, 3, 3, 3}), {{}, fast}), (Plan{{0, {3}}, {1, {0, 1, 2, 4}}}));
}

TEST(Planner, GivesTheCpuAHostBatchThatItSolvesSoonerIfItMay) {
  const FakeBehaviour gpu{.cost = [](const core::Task&) { return core::Cost{10, 1}; }};
  std::vector<core::Task> few = tasks_of_orders({4, 4});
  EXPECT_EQ(plan(few, {gpu}, Cpu::when_sooner), (Plan{{1, {0, 1}}}));
  EXPECT_EQ(plan(few, {gpu}, Cpu::in_reserve), (Plan{{0, {0, 1}}}));
  EXPECT_EQ(plan(tasks_of_orders({4, 4, 4, 4}), {gpu}, Cpu::when_sooner), (Plan{{0, {0, 1, 2, 3}}}));
  few[1].a.location = 0;
  EXPECT_EQ(plan(few, {gpu}, Cpu::when_sooner), (Plan{{0, {0, 1}}}));
}

TEST(Planner, GivesTheCpuWhatNoGpuCanHoldIfItMay) {
  const FakeBehaviour gpu{.fit = {.largest_order = 8}, .cost = [](const core::Task&) { return core::Cost{}; }};
  EXPECT_EQ(plan(tasks_of_orders({4, 9}), {gpu}, Cpu::when_sooner), (Plan{{0, {0}}, {1, {1}}}));
}

TEST(Planner, ForecastsTheGroupsThatRunAtOnce) {
  const dispatch::DeviceSet device_set = fake_device_set({{.workers = 2, .group_size = 2, .task_bytes = 100}});
  const dispatch::Forecast forecast =
      dispatch::forecast(*planned(tasks_of_orders({1, 2, 3, 4, 5}), device_set), device_set);
  EXPECT_EQ(forecast.seconds, 15);
  EXPECT_EQ(forecast.workspace_bytes, 400U);
}

/// Tasks of one order, of which those with the same letter share B.
std::vector<core::Task> tasks_with_b(std::string_view letters) {
  static const std::array<char, 26> matrices{};
  std::vector<core::Task> tasks = tasks_of_orders(std::vector(letters.size(), 4));
  for (core::Task& task : tasks) task.b.data = &matrices.at(letters[task.index] - 'a');
  return tasks;
}

TEST(Planner, MakesNeighboursOfTasksThatShareB) {
  std::vector<core::Task> tasks = tasks_with_b("cabcabc");
  tasks[3].b.conjugated = true;
  tasks[2].n = tasks[5].n = 9;
  EXPECT_EQ(plan(tasks, {{}}), (Plan{{0, {2, 5, 0, 6, 1, 4, 3}}}));
}

TEST(Planner, KeepsPairsThatShareBTogetherButSharesOutALongRun) {
  const std::vector<FakeBehaviour> two{{.location = 0}, {.location = 1}};
  EXPECT_EQ(plan(tasks_with_b("aabb"), two), (Plan{{0, {0, 1}}, {1, {2, 3}}}));
  EXPECT_EQ(plan(tasks_with_b("aaaa"), two), (Plan{{0, {0, 1}}, {1, {2, 3}}}));
}

std::string refusal(const std::vector<core::Task>& tasks, const std::vector<FakeBehaviour>& behaviours) {
  try {
    plan(tasks, behaviours);
    return "none";
  } catch (const InvalidProblem& error) {
    return error.what();
  }
}

TEST(Planner, SendsATaskToItsFactor) {
  struct FakeFactor final : core::Factor {
    using Factor::Factor;
    void copy_to(const core::MatrixOutput& /*out*/, bool /*conjugated*/) const override {}
  };
  const FakeFactor factor({.backend = Backend::cuda, .location = 1});
  const std::vector<FakeBehaviour> two{{.location = 0}, {.location = 1}};
  std::vector<core::Task> tasks = tasks_of_orders({4, 4});
  tasks[0].factor = tasks[1].factor = &factor;
  EXPECT_EQ(plan(tasks, two), (Plan{{1, {0, 1}}}));
  EXPECT_EQ(refusal(tasks, {{.location = 0}}), "problem 0: factor is on GPU 1, which this solver does not use");
  tasks[1].a.location = 0;
  EXPECT_EQ(refusal(tasks, two), "problem 1: factor is on GPU 1, but an array on GPU 0");
}

TEST(Planner, RefusesATaskThatItsDeviceCanNeverHold) {
  const std::vector<core::Task> tasks = tasks_of_orders({4, 9});
  EXPECT_EQ(refusal(tasks, {{.fit = {9, 100, 100}}}), "none");
  EXPECT_EQ(refusal(tasks, {{.fit = {.largest_order = 8}}}),
            "problem 1: a.n is 9, but GPU 0 takes at most 8 in float64");
  EXPECT_EQ(refusal(tasks, {{.fit = {9, 101, 100}}}),
            "problem 1: a.n is 9, which needs 101 bytes of workspace, but 100 are available on GPU 0");
}

TEST(Planner, RefusesAnArrayOnAGpuThatItDoesNotHave) {
  std::vector<core::Task> tasks = tasks_of_orders({4, 8});
  tasks[0].b.location = 7;
  const std::string message = "problem 0: b.data is on GPU 7, which this solver does not use";
  EXPECT_EQ(refusal(tasks, {{}}), message);
  EXPECT_EQ(refusal(tasks, {{.location = 0}, {.location = 1}}), message);
}

}  // namespace
}  // namespace batcheig::test
