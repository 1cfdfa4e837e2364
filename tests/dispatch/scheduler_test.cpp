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
  void start(const std::vector<FakeBehaviour>& gpus, bool coalesce = true, Cpu role = Cpu::in_reserve) {
    devices_.emplace(fake_device_set(gpus, role));
    scheduler_.emplace(*devices_, coalesce);
  }

  Call& add(std::vector<core::Stack> problems, const core::Settings& settings = {}) {
    Call& call = *calls_.emplace_back(distributed(std::move(problems), *devices_));
    call.settings = settings;
    scheduler_->add(call);
    return call;
  }

  Call& add(std::initializer_list<int> orders) { return add(problems_of_orders(orders)); }

  Assignment& next() {
    Assignment* assignment = scheduler_->next();
    if (assignment == nullptr) throw std::logic_error("nothing was assigned");
    return *assignment;
  }

  void finish(Assignment& assignment, Kind kind = Kind::solved) {
    if (kind == Kind::solved) record_as_solved(assignment.group(), assignment.outcomes);
    scheduler_->finish(assignment, {.kind = kind});
  }

  /// One group at a time.
  Groups solve_all() {
    Groups groups;
    while (Assignment* assignment = scheduler_->next()) {
      groups.push_back(indices_of(assignment->group()));
      finish(*assignment);
    }
    return groups;
  }

  std::optional<dispatch::DeviceSet> devices_;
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
    std::vector<core::Stack> problems = problems_of_orders(std::vector(which.size(), 4));
    for (core::Stack& problem : problems) problem.b.data = &matrices.at(which[problem.index]);
    return problems;
  };
  add(with_b({0, 1, 0, 1}));
  EXPECT_EQ(solve_all(), (Groups{{0, 2}, {1, 3}}));
  add(with_b({0, 1, 1, 1, 1}));
  EXPECT_EQ(solve_all(), (Groups{{0, 1, 2}, {3, 4}}));
}

TEST_F(Scheduling, KeepsACallWithinItsAllowanceAndLetsTheNextGoAhead) {
  start({{.workers = 4, .group_size = 1, .problem_bytes = 12'000'000}});
  add({1, 1, 1});
  Assignment& first = next();
  next();
  EXPECT_EQ(scheduler_->next(), nullptr);
  const Call& later = add({1});
  EXPECT_EQ(&next().call(), &later);
  finish(first);
  EXPECT_EQ(indices_of(next().group()), Indices{2});
}

TEST_F(Scheduling, MergesTheWaitingCallsThatAskTheSameAndGivesEachItsOutcomes) {
  start({{.workers = 1}});
  add({9});
  Assignment& alone = next();
  Call& one = add({2, 7});
  const Call& different = add(problems_of_orders({5}), {.verify = true});
  Call& other = add({7, 4});
  finish(alone);

  Assignment& merged = next();
  ASSERT_EQ(indices_of(merged.group()), (Indices{1, 0, 1, 0}));
  for (int minor = 0; const core::Stack& stack : merged.group())
    merged.outcomes.add(core::outcome_of(stack, {.minor = ++minor}));
  scheduler_->finish(merged, {});
  const auto minors = [](Call& call) { return std::array{report_of(call, 1).minor, report_of(call, 0).minor}; };
  EXPECT_EQ(minors(one), (std::array{1, 4}));
  EXPECT_EQ(minors(other), (std::array{3, 2}));
  EXPECT_EQ(one.progress.ended, 2U);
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
  EXPECT_EQ(report_of(one, 0).status, Status::ok);
}

TEST_F(Scheduling, HalvesAGroupThatFindsNoMemoryAndFailsOnlyALoneProblem) {
  start({{.workers = 1}});
  std::vector<core::Stack> problems = problems_of_orders({9, 2, 2, 2});
  double value = 0;
  problems[0].pairs = 1;
  problems[0].values.data = &value;
  const Call& call = add(problems);
  for (const std::size_t size : {4, 2, 1}) {
    Assignment& assignment = next();
    EXPECT_EQ(assignment.group().size(), size);
    finish(assignment, Kind::out_of_memory);
  }
  EXPECT_EQ(solve_all(), (Groups{{1}, {2, 3}}));
  EXPECT_EQ(report_of(call, 0).status, Status::out_of_memory);
  EXPECT_TRUE(std::isnan(value));
}

TEST_F(Scheduling, TriesAFailedGroupOnceMore) {
  start({{}});
  const Call& call = add({3});
  finish(next(), Kind::failed);
  finish(next(), Kind::failed);
  EXPECT_EQ(report_of(call, 0).status, Status::device_failure);
  EXPECT_FALSE(call.loads[0].lost);
}

TEST_F(Scheduling, SendsTheHostProblemsOfALostGpuToTheCpuFromThenOn) {
  start({{.group_size = 2}});
  std::vector<core::Stack> problems = problems_of_orders({4, 3, 2, 1});
  problems[0].a.location = problems[2].vectors.location = 0;
  const Call& call = add(problems);
  finish(next(), Kind::device_lost);
  const Call& later = add({5});
  solve_all();
  for (std::size_t k = 0; k < problems.size(); ++k) {
    const bool on_host = k % 2 == 1;
    EXPECT_EQ(report_of(call, k).status, on_host ? Status::ok : Status::device_failure);
    EXPECT_EQ(report_of(call, k).backend, on_host ? Backend::cpu : Backend::cuda);
    EXPECT_EQ(report_of(call, k).rerouted, on_host);
  }
  EXPECT_TRUE(call.loads[0].lost && later.loads[0].lost && report_of(later, 0).rerouted);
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
  EXPECT_EQ(report_of(call, 0).status, Status::ok);
  EXPECT_EQ(report_of(call, 2).status, Status::cancelled);
  EXPECT_EQ(scheduler_->take_ended(), &call);
}

TEST_F(Scheduling, MovesResidentProblemsOnlyWhereThatPays) {
  for (const double move : {0.5, 100.0}) {
    const auto fetching = [move](const core::Stack&) { return core::Cost{0, 1 + move}; };
    start({{.location = 0, .workers = 1}, {.location = 1, .workers = 1, .cost = fetching}});
    std::vector<core::Stack> problems = problems_of_orders(std::vector(10, 1));
    for (core::Stack& problem : problems) problem.a.location = 0;
    add(problems);
    EXPECT_EQ(next().device, 0U);
    EXPECT_EQ(scheduler_->next() != nullptr, move < 1) << move;
  }
}

TEST_F(Scheduling, CutsAndHalvesAStackAndKeepsOneRecordOfIt) {
  start({{.workers = 1, .group_size = 4}});
  const Call& call = add(stack_of(7, 3));
  finish(next(), Kind::out_of_memory);
  EXPECT_EQ(solve_all(), (Groups{{0, 1}, {2, 3}, {4, 5, 6}}));
  ASSERT_EQ(call.outcomes.size(), 1U);
  EXPECT_EQ(call.outcomes[0].count, 7U);
}

TEST_F(Scheduling, CancelsTheRestOfAStack) {
  start({{.workers = 1, .group_size = 4}});
  Call& call = add(stack_of(1000, 3));
  Assignment& running = next();
  scheduler_->cancel(call);
  EXPECT_EQ(call.progress.ended, 996U);
  finish(running);
  EXPECT_EQ(report_of(call, 3).status, Status::ok);
  EXPECT_EQ(report_of(call, 4).status, Status::cancelled);
  EXPECT_EQ(call.loads[0].problems, 4U);
}

TEST_F(Scheduling, TakesBackTheProgressOfAGroupThatFails) {
  start({{}});
  const Call& call = add(stack_of(10, 3));
  Assignment& assignment = next();
  record_as_solved(assignment.group().first(6), assignment.outcomes);
  EXPECT_EQ(call.progress.ended, 6U);
  finish(assignment, Kind::failed);
  EXPECT_EQ(call.progress.ended, 0U);
}

TEST_F(Scheduling, StealsTheBackOfAResidentStack) {
  start({{.location = 0, .workers = 1}, {.location = 1, .workers = 1}});
  std::vector<core::Stack> stack = stack_of(1000, 1);
  stack[0].a.location = 0;
  add(stack);
  EXPECT_EQ(next().group().front().index, 0U);
  const Assignment& stolen = next();
  EXPECT_EQ(stolen.device, 1U);
  EXPECT_NEAR(stolen.group().front().index, 500, 1);
}

TEST_F(Scheduling, GivesTheCpuAllTheHostProblemsOfAnOrderThatDoesNotFitAFullGpu) {
  start({{.workers = 1, .cost = [](const core::Stack&) { return core::Cost{}; }}}, true, Cpu::when_sooner);
  const Call& call = add(stack_of(8, 3));
  for (const std::size_t size : {8, 4, 2, 1}) {
    Assignment& assignment = next();
    EXPECT_EQ(assignment.group().size(), size);
    finish(assignment, Kind::out_of_memory);
  }
  solve_all();
  EXPECT_EQ(call.loads[1].problems, 8U);
}

}  // namespace
}  // namespace batcheig::test
