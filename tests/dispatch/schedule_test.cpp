#include "dispatch/schedule.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "batcheig/errors.hpp"
#include "core/cost.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

/// Each group as its device and the places of its tasks in the batch.
using Plan = std::vector<std::pair<std::size_t, std::vector<std::size_t>>>;

Plan plan(std::vector<core::Task> tasks, const std::vector<FakeBehaviour>& behaviours) {
  dispatch::Scheduler scheduler;
  Plan result;
  for (const dispatch::Group& group : scheduler.plan(tasks, fake_devices(behaviours), {})) {
    result.push_back({group.device, {}});
    for (const core::Task& task : group.tasks) result.back().second.push_back(task.index);
  }
  return result;
}

TEST(Scheduler, SortsLargestFirstAndKeepsTiesInOrder) {
  EXPECT_EQ(plan(tasks_of_orders({3, 9, 1, 9, 3, 40}), {{}}), (Plan{{0, {5, 1, 3, 0, 4, 2}}}));
}

TEST(Scheduler, CutsGroupsWhereTheDeviceSays) {
  EXPECT_EQ(plan(tasks_of_orders({1, 2, 3, 4, 5}), {{.group_size = 2}}), (Plan{{0, {4, 3}}, {0, {2, 1}}, {0, {0}}}));
}

TEST(Scheduler, PlansNothingForNoTasks) { EXPECT_EQ(plan({}, {{.location = 0}, {.location = 1}}), Plan{}); }

TEST(Scheduler, KeepsATaskWithItsArraysAndGivesHostTasksToTheIdlerDevice) {
  std::vector<core::Task> tasks = tasks_of_orders({10, 20, 30, 40, 50, 45});
  tasks[0].a.location = tasks[1].b.location = tasks[2].values_location = tasks[3].vectors.location = 5;
  EXPECT_EQ(plan(tasks, {{.location = 5}, {.location = 2}}), (Plan{{0, {5, 3, 2, 1, 0}}, {1, {4}}}));
}

TEST(Scheduler, RefusesAnArrayOnAGpuThatItDoesNotHave) {
  std::vector<core::Task> tasks = tasks_of_orders({4, 8});
  tasks[0].b.location = 7;
  for (const auto& devices : {std::vector<FakeBehaviour>{{}}, {{.location = 0}, {.location = 1}}}) {
    try {
      plan(tasks, devices);
      ADD_FAILURE() << "no exception with " << devices.size() << " devices";
    } catch (const InvalidProblem& error) {
      EXPECT_STREQ(error.what(), "problem 0: b.data is on GPU 7, which this solver does not use");
    }
  }
}

/// Tasks of one order, of which those with the same letter share B.
std::vector<core::Task> tasks_with_b(std::string_view letters) {
  static const std::array<char, 26> matrices{};
  std::vector<core::Task> tasks = tasks_of_orders(std::vector(letters.size(), 4));
  for (core::Task& task : tasks) task.b.data = &matrices.at(letters[task.index] - 'a');
  return tasks;
}

TEST(Scheduler, MakesNeighboursOfTasksThatShareB) {
  std::vector<core::Task> tasks = tasks_with_b("cabcabc");
  tasks[3].b.conjugated = true;
  tasks[2].n = tasks[5].n = 9;
  EXPECT_EQ(plan(tasks, {{}}), (Plan{{0, {2, 5, 0, 6, 1, 4, 3}}}));
}

TEST(Scheduler, EndsAGroupBetweenRunsUnlessThatWouldHalveIt) {
  EXPECT_EQ(plan(tasks_with_b("abab"), {{.group_size = 3}}), (Plan{{0, {0, 2}}, {0, {1, 3}}}));
  EXPECT_EQ(plan(tasks_with_b("abbbb"), {{.group_size = 3}}), (Plan{{0, {0, 1, 2}}, {0, {3, 4}}}));
}

TEST(Scheduler, KeepsARunOnOneDeviceUnlessAnotherWouldIdle) {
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

TEST(Scheduler, SendsATaskToItsFactor) {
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

TEST(Scheduler, RefusesATaskThatItsDeviceCanNeverHold) {
  const std::vector<core::Task> tasks = tasks_of_orders({4, 9});
  EXPECT_EQ(refusal(tasks, {{.fit = {9, 100, 100}}}), "none");
  EXPECT_EQ(refusal(tasks, {{.fit = {.largest_order = 8}}}),
            "problem 1: a.n is 9, but GPU 0 takes at most 8 in float64");
  EXPECT_EQ(refusal(tasks, {{.fit = {9, 101, 100}}}),
            "problem 1: a.n is 9, which needs 101 bytes of workspace, but 100 are available on GPU 0");
}

TEST(Scheduler, PlansEachTaskOnceAndBalancesToWithinOneTask) {
  constexpr int largest = 200;
  const auto devices = fake_devices({{0, 1, 7}, {1, 1, 1}, {2, 1, 50}});
  dispatch::Scheduler scheduler;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<int> orders(random() % 300);
    for (int& n : orders) n = static_cast<int>(1 + random() % largest);
    std::vector<core::Task> tasks = tasks_of_orders(orders);

    std::vector<int> planned_orders(orders.size());
    std::array<double, 3> loads{};
    for (const dispatch::Group& group : scheduler.plan(tasks, devices, {})) {
      ASSERT_TRUE(std::ranges::is_sorted(group.tasks, std::greater{}, &core::Task::n));
      for (const core::Task& task : group.tasks) {
        planned_orders[task.index] += task.n;
        loads[group.device] += core::cost(task.n);
      }
    }
    ASSERT_EQ(planned_orders, orders);
    ASSERT_LE(std::ranges::max(loads) - std::ranges::min(loads), core::cost(largest));
  }
}

}  // namespace
}  // namespace batcheig::test
