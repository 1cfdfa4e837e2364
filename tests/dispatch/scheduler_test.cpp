// The scheduler's rules, one event at a time.
#include "dispatch/scheduler.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <optional>

#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

using dispatch::Assignment;
using dispatch::Call;
using Kind = dispatch::Result::Kind;
using Groups = std::vector<Indices>;

class Scheduling : public testing::Test {
 protected:
  void start(const std::vector<FakeBehaviour>& gpus, bool coalesce = true) {
    device_set_.emplace(fake_device_set(gpus));
    scheduler_.emplace(*device_set_, coalesce);
  }

  Call& add(std::vector<core::Task> tasks, const core::Settings& settings = {}) {
    Call& call = *calls_.emplace_back(planned(std::move(tasks), *device_set_));
    call.settings = settings;
    scheduler_->add(call);
    return call;
  }

  Call& add(std::initializer_list<int> orders) { return add(tasks_of_orders(orders)); }

  Assignment& next() {
    Assignment* assignment = scheduler_->next();
    if (assignment == nullptr) throw std::logic_error("nothing was assigned");
    return *assignment;
  }

  void finish(Assignment& assignment, Kind kind = Kind::solved) { scheduler_->finish(assignment, {.kind = kind}); }

  /// One group at a time.
  Groups solve_all() {
    Groups groups;
    while (Assignment* assignment = scheduler_->next()) {
      groups.push_back(indices_of(assignment->tasks()));
      finish(*assignment);
    }
    return groups;
  }

  std::optional<dispatch::DeviceSet> device_set_;
  std::optional<dispatch::Scheduler> scheduler_;
  std::vector<std::unique_ptr<Call>> calls_;
};

TEST_F(Scheduling, CutsGroupsWhereTheDeviceSaysAndEndsTheCallOnce) {
  start({{.group_size = 2}});
  Call& call = add({1, 2, 3, 4, 5});
  EXPECT_EQ(scheduler_->take_ended(), nullptr);
  EXPECT_EQ(solve_all(), (Groups{{4, 3}, {2, 1}, {0}}));
  EXPECT_EQ(call.progress.ended, 5U);
  EXPECT_EQ(scheduler_->take_ended(), &call);
  EXPECT_EQ(scheduler_->take_ended(), nullptr);
}

TEST_F(Scheduling, EndsAGroupBetweenRunsOfOneBUnlessThatWouldHalveIt) {
  start({{.group_size = 3}});
  const std::array<char, 2> matrices{};
  const auto with_b = [&](const std::vector<int>& which) {
    std::vector<core::Task> tasks = tasks_of_orders(std::vector(which.size(), 4));
    for (core::Task& task : tasks) task.b.data = &matrices.at(which[task.index]);
    return tasks;
  };
  add(with_b({0, 1, 0, 1}));
  EXPECT_EQ(solve_all(), (Groups{{0, 2}, {1, 3}}));
  add(with_b({0, 1, 1, 1, 1}));
  EXPECT_EQ(solve_all(), (Groups{{0, 1, 2}, {3, 4}}));
}

TEST_F(Scheduling, KeepsACallWithinItsAllowanceAndLetsTheNextGoAhead) {
  start({{.workers = 4, .group_size = 1, .task_bytes = 12'000'000}});
  add({1, 1, 1});
  Assignment& first = next();
  next();
  EXPECT_EQ(scheduler_->next(), nullptr);
  const Call& later = add({1});
  EXPECT_EQ(&next().call(), &later);
  finish(first);
  EXPECT_EQ(indices_of(next().tasks()), Indices{2});
}

TEST_F(Scheduling, MergesTheWaitingCallsThatAskTheSameAndGivesEachItsOutcomes) {
  start({{.workers = 1}});
  add({9});
  Assignment& alone = next();
  Call& one = add({2, 7});
  const Call& different = add(tasks_of_orders({5}), {.verify = true});
  Call& other = add({7, 4});
  finish(alone);

  Assignment& merged = next();
  ASSERT_EQ(indices_of(merged.tasks()), (Indices{1, 0, 1, 0}));
  for (int minor = 0; core::Task & task : merged.tasks()) task.outcome.minor = ++minor;
  finish(merged);
  const auto minors = [](Call& call) { return std::array{call.tasks[0].outcome.minor, call.tasks[1].outcome.minor}; };
  EXPECT_EQ(minors(one), (std::array{1, 4}));
  EXPECT_EQ(minors(other), (std::array{2, 3}));
  EXPECT_EQ(&next().call(), &different);
}

TEST_F(Scheduling, MergesNothingIfAskedNotToOrIfTheGroupWouldBeTooLarge) {
  for (const bool coalesce : {false, true}) {
    start({{.workers = 1, .group_size = 2}}, coalesce);
    for (int call = 0; call < 3; ++call) add({3});
    EXPECT_EQ(solve_all().size(), coalesce ? 2U : 3U);
  }
}

TEST_F(Scheduling, TriesMergedCallsAloneAfterAFault) {
  start({{.workers = 1}});
  const Call& one = add({3});
  add({4});
  finish(next(), Kind::out_of_memory);
  EXPECT_EQ(solve_all().size(), 2U);
  EXPECT_EQ(one.tasks[0].outcome.status, Status::ok);
}

TEST_F(Scheduling, HalvesAGroupThatFindsNoMemoryAndFailsOnlyALoneTask) {
  start({{.workers = 1}});
  std::vector<core::Task> tasks = tasks_of_orders({9, 2, 2, 2});
  double value = 0;
  tasks[0].count = 1;
  tasks[0].values = &value;
  const Call& call = add(tasks);
  for (const std::size_t size : {4, 2, 1}) {
    Assignment& assignment = next();
    EXPECT_EQ(assignment.tasks().size(), size);
    finish(assignment, Kind::out_of_memory);
  }
  EXPECT_EQ(solve_all(), (Groups{{1}, {2, 3}}));
  EXPECT_EQ(call.tasks[0].outcome.status, Status::out_of_memory);
  EXPECT_TRUE(std::isnan(value));
}

TEST_F(Scheduling, TriesAFailedGroupOnceMore) {
  start({{}});
  const Call& call = add({3});
  finish(next(), Kind::failed);
  finish(next(), Kind::failed);
  EXPECT_EQ(call.tasks[0].outcome.status, Status::device_failure);
  EXPECT_FALSE(call.loads[0].lost);
}

TEST_F(Scheduling, SendsTheHostTasksOfALostGpuToTheCpuFromThenOn) {
  start({{.group_size = 2}});
  std::vector<core::Task> tasks = tasks_of_orders({4, 3, 2, 1});
  tasks[0].a.location = tasks[2].vectors.location = 0;
  const Call& call = add(tasks);
  finish(next(), Kind::device_lost);
  const Call& later = add({5});
  solve_all();
  for (const core::Task& task : call.tasks) {
    const bool on_host = task.index % 2 == 1;
    EXPECT_EQ(task.outcome.status, on_host ? Status::ok : Status::device_failure);
    EXPECT_EQ(task.route.device, on_host ? 1 : 0);
    EXPECT_EQ(task.route.rerouted, on_host);
  }
  EXPECT_TRUE(call.loads[0].lost && later.loads[0].lost && later.tasks[0].route.rerouted);
}

TEST_F(Scheduling, PrefersAnotherGpuButNotTheSameOneListedTwice) {
  start({{.location = 0}, {.location = 0}, {.location = 1}});
  const Call& call = add({5});
  finish(next(), Kind::device_lost);
  EXPECT_EQ(next().device, 2U);
  EXPECT_TRUE(call.loads[1].lost);
}

TEST_F(Scheduling, CancelsWhatWaitsAndLetsTheRunningGroupFinish) {
  start({{.workers = 1, .group_size = 1}});
  Call& call = add({3, 2, 1});
  Assignment& running = next();
  scheduler_->cancel(call);
  EXPECT_EQ(call.progress.ended, 2U);
  EXPECT_EQ(scheduler_->take_ended(), nullptr);
  finish(running);
  EXPECT_EQ(call.tasks[0].outcome.status, Status::ok);
  EXPECT_EQ(call.tasks[2].outcome.status, Status::cancelled);
  EXPECT_EQ(scheduler_->take_ended(), &call);
}

TEST_F(Scheduling, MovesResidentTasksOnlyWhereThatPays) {
  for (const double move : {0.5, 100.0}) {
    const auto fetching = [move](const core::Task&) { return core::Cost{0, 1 + move}; };
    start({{.location = 0, .workers = 1}, {.location = 1, .workers = 1, .cost = fetching}});
    std::vector<core::Task> tasks = tasks_of_orders(std::vector(10, 1));
    for (core::Task& task : tasks) task.a.location = 0;
    add(tasks);
    EXPECT_EQ(next().device, 0U);
    EXPECT_EQ(scheduler_->next() != nullptr, move < 1) << move;
  }
}

}  // namespace
}  // namespace batcheig::test
