// The real distributor and scheduler, driven through seeded schedules by simulated devices.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "dispatch/scheduler.hpp"
#include "tests/dispatch/fake_device.hpp"
#include "tests/support/allocated_bytes.hpp"

namespace batcheig::test {
namespace {

using dispatch::Assignment;
using dispatch::Call;
using Kind = dispatch::Result::Kind;

/// Random calls of lone problems and stacks, cancellations and faults, in a random order.
class Storm {
 public:
  explicit Storm(unsigned seed) : random_(seed), devices_(random_device_set()), scheduler_(devices_, draw(2) == 0) {}

  void run() {
    for (int event = 0; event < 60; ++event) {
      const int choice = draw(10);
      if (choice < 3) add_call();
      if (choice == 3 && !calls_.empty()) scheduler_.cancel(*calls_[draw(calls_.size())]);
      if (choice > 3 && !running_.empty()) finish_one();
      start_all();
    }
    for (int event = 0; !running_.empty(); ++event) {
      ASSERT_LT(event, 100000) << "the schedule does not end";
      finish_one();
      start_all();
    }
    for (std::size_t k = 0; k < calls_.size(); ++k) expect_each_problem_ended_once(*calls_[k], solves_[k]);
    EXPECT_TRUE(scheduler_.calls().empty());
  }

  std::map<Status, int> statuses;

 private:
  int draw(std::size_t choices) { return static_cast<int>(random_() % choices); }

  dispatch::DeviceSet random_device_set() {
    std::vector<FakeBehaviour> gpus(draw(5));
    for (FakeBehaviour& gpu : gpus) {
      gpu = {.location = static_cast<core::Location>(draw(3)),
             .workers = 1 + draw(3),
             .group_size = 1U + draw(9),
             .problem_bytes = 4'000'000U * draw(3)};
    }
    return fake_device_set(gpus, draw(2) == 0 ? Cpu::in_reserve : Cpu::when_sooner);
  }

  /// Each problem counts its solves in the place of its A, which merged copies of a stack point to as well.
  void add_call() {
    std::vector<core::Stack> stacks(draw(10));
    std::uint32_t problems = 0;
    for (core::Stack& stack : stacks) {
      stack.n = 1 + draw(9);
      stack.count = draw(4) == 0 ? 2 + draw(20) : 1;
      stack.index = std::exchange(problems, problems + stack.count);
      if (draw(3) == 0) stack.a.location = devices_[draw(devices_.size())].location();
    }
    std::vector<int>& solves = solves_.emplace_back(problems);
    for (core::Stack& stack : stacks) {
      stack.a.data = &solves[stack.index];
      stack.a.stride = sizeof(int);
    }
    scheduler_.add(*calls_.emplace_back(distributed(std::move(stacks), devices_)));
  }

  static int& solves_of(const core::Stack& problem) { return *static_cast<int*>(const_cast<void*>(problem.a.data)); }

  void start_all() {
    while (Assignment* assignment = scheduler_.next()) {
      const core::Location here = devices_[assignment->device].location();
      ASSERT_EQ(std::ranges::count(lost_, here), 0);
      ASSERT_EQ(std::ranges::count(running_, assignment), 0);
      ASSERT_TRUE(std::ranges::is_sorted(assignment->group(), std::greater{},
                                         [](const core::Stack& stack) { return stack.n; }));
      for (const core::Stack& stack : assignment->group()) {
        ASSERT_TRUE(here != core::on_host || stack.a.location == core::on_host);
      }
      running_.push_back(assignment);
    }
    while (const Call* call = scheduler_.take_ended()) ++endings_[call];
    for (const Call* call : scheduler_.calls()) ASSERT_EQ(call->progress.ended, call->problems - call->unfinished);
  }

  void finish_one() {
    const auto place = running_.begin() + draw(running_.size());
    Assignment& assignment = **place;
    running_.erase(place);
    const core::Location here = devices_[assignment.device].location();
    const int choice = draw(40);
    Kind kind = choice < 5 ? Kind::out_of_memory : choice < 10 ? Kind::failed : Kind::solved;
    if (choice == 10 && here != core::on_host) {
      kind = Kind::device_lost;
      lost_.push_back(here);
    }
    core::StackSpan group = assignment.group();
    const core::StackSpan back = group.take_back(draw(group.size() + 1));
    // A group that fails may have got anywhere, and one that is cancelled may stop.
    record(back, kind == Kind::solved ? Status::ok : Status::no_convergence, assignment.outcomes);
    if (kind == Kind::solved)
      record(group, assignment.outcomes.is_cancelled() ? Status::cancelled : Status::ok, assignment.outcomes);
    scheduler_.finish(assignment, {.kind = kind});
  }

  static void record(core::StackSpan problems, Status status, core::Outcomes& outcomes) {
    for (const core::Stack& stack : problems) {
      outcomes.add(core::outcome_of(stack, {.status = status, .found = status == Status::cancelled ? 0 : stack.n}));
      for (std::size_t k = 0; k < stack.count && status == Status::ok; ++k) ++solves_of(stack.member(k));
    }
  }

  void expect_each_problem_ended_once(const Call& call, const std::vector<int>& solves) {
    ASSERT_EQ(endings_[&call], 1);
    ASSERT_EQ(call.progress.ended, solves.size());
    std::vector<int> orders(solves.size());
    for (const core::Stack& stack : call.stacks) std::fill_n(&orders[stack.index], stack.count, stack.n);

    std::vector<int> endings(solves.size());
    for (const auto& [index, count, caller, report] : call.outcomes) {
      statuses[report.status] += static_cast<int>(count);
      ASSERT_NE(report.status, Status::no_convergence);
      ASSERT_TRUE(report.status != Status::cancelled || call.progress.cancelled);
      for (std::size_t k = index; k < index + count; ++k) {
        ++endings.at(k);
        ASSERT_EQ(solves[k], report.status == Status::ok ? 1 : 0);
        ASSERT_EQ(report.found, report.status == Status::ok ? orders[k] : 0);
      }
    }
    ASSERT_EQ(endings, std::vector(solves.size(), 1));
  }

  std::mt19937 random_;
  dispatch::DeviceSet devices_;
  dispatch::Scheduler scheduler_;
  std::vector<std::unique_ptr<Call>> calls_;
  std::vector<std::vector<int>> solves_;
  std::vector<Assignment*> running_;
  std::vector<core::Location> lost_;
  std::map<const Call*, int> endings_;
};

TEST(Simulation, TenThousandStormsLoseAndRepeatNothing) {
  std::map<Status, int> statuses;
  for (unsigned seed = 0; seed < 10000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Storm storm(seed);
    storm.run();
    for (const auto& [status, count] : storm.statuses) statuses[status] += count;
  }
  for (const Status status : {Status::ok, Status::cancelled, Status::out_of_memory, Status::device_failure}) {
    EXPECT_GT(statuses[status], 10000) << static_cast<int>(status);
  }
}

/// For one stack on three GPUs, of which one runs out of memory and one is lost.
std::size_t host_bytes_for(std::uint32_t count) {
  const std::size_t before = allocated_bytes;
  const auto gpu = [](core::Location location) { return FakeBehaviour{.location = location, .group_size = 1U << 31U}; };
  const dispatch::DeviceSet devices = fake_device_set({gpu(0), gpu(1), gpu(2)});
  dispatch::Scheduler scheduler(devices, true);
  const auto call = distributed(stack_of(count, 2), devices);
  scheduler.add(*call);
  for (int group = 0; Assignment* assignment = scheduler.next(); ++group) {
    const Kind kind = group == 1 ? Kind::out_of_memory : group == 5 ? Kind::device_lost : Kind::solved;
    if (kind == Kind::solved) record_as_solved(assignment->group(), assignment->outcomes);
    scheduler.finish(*assignment, {.kind = kind});
  }
  EXPECT_EQ(call->loads[0].problems + call->loads[1].problems + call->loads[2].problems, count);
  return allocated_bytes - before;
}

TEST(Simulation, TheHostsMemoryDoesNotGrowWithTheCountOfAStack) {
  EXPECT_LT(host_bytes_for(2'000'000'000), 2 * host_bytes_for(2000));
}

/// From an H100's times in complex double precision: one problem alone, and each problem of a full batch.
core::Cost measured(int n) {
  struct Row {
    double n, alone, in_batch;
  };
  static const std::vector<Row> rows{{32, 0.11e-3, 0.23e-6}, {64, 0.21e-3, 0.95e-6}, {128, 0.49e-3, 5.6e-6},
                                     {256, 1.65e-3, 34e-6},  {512, 3.8e-3, 250e-6},  {1024, 9.7e-3, 1.8e-3}};
  const auto above = std::ranges::lower_bound(rows.begin() + 1, rows.end() - 1, n, {}, &Row::n);
  const double part = std::log2(n / above[-1].n);
  const auto between = [&](double Row::*time) {
    return above[-1].*time * std::pow(*above.*time / above[-1].*time, part);
  };
  return {.latency = between(&Row::alone), .each = between(&Row::in_batch)};
}

struct Batch {
  std::size_t stacks;
  int smallest;
  int largest;
  std::uint32_t count = 1;  ///< In each stack.
};

/// Eight devices of up to four times each other's speed, about which the cost model is wrong by up to a quarter. A
/// group waits out its latency beside the others, and then has the device to itself. No schedule can beat the bound:
/// the shortest latency, and then all devices busy to the end.
double makespan_over_bound(unsigned seed, const Batch& batch) {
  std::mt19937 random(seed);
  std::vector<FakeBehaviour> gpus;
  std::vector<double> speeds;
  for (core::Location gpu = 0; gpu < 8; ++gpu) {
    speeds.push_back(std::uniform_real_distribution(0.25, 1.0)(random));
    const double believed = speeds.back() * std::uniform_real_distribution(0.75, 1.25)(random);
    const auto cost = [believed](const core::Stack& problem) {
      return core::Cost{measured(problem.n).latency, measured(problem.n).each / believed};
    };
    gpus.push_back({.location = gpu, .workers = 4, .group_size = 65535, .cost = cost});
  }
  std::vector<core::Stack> stacks(batch.stacks);
  double work = 0;
  for (std::uint32_t k = 0; core::Stack & stack : stacks) {
    stack.n = std::uniform_int_distribution(batch.smallest, batch.largest)(random);
    stack.count = batch.count;
    stack.index = batch.count * k++;
    work += stack.count * measured(stack.n).each;
  }

  const dispatch::DeviceSet devices = fake_device_set(gpus);
  dispatch::Scheduler scheduler(devices, true);
  const auto call = distributed(stacks, devices);
  scheduler.add(*call);
  std::multimap<double, Assignment*> ends;
  std::vector<double> free_from(gpus.size());
  for (double now = 0;;) {
    while (Assignment* assignment = scheduler.next()) {
      double& end = free_from[assignment->device];
      end = std::max(end, now + dispatch::hand_over_seconds + measured(assignment->group().front().n).latency);
      for (const core::Stack& stack : assignment->group())
        end += stack.count * measured(stack.n).each / speeds[assignment->device];
      record_as_solved(assignment->group(), assignment->outcomes);
      ends.emplace(end, assignment);
    }
    if (ends.empty()) {
      EXPECT_EQ(call->unfinished, 0U);
      const double earliest_start = dispatch::hand_over_seconds + measured(batch.smallest).latency;
      return now / (earliest_start + work / std::accumulate(speeds.begin(), speeds.end(), 0.0));
    }
    now = ends.begin()->first;
    scheduler.finish(*ends.extract(ends.begin()).mapped(), {});
  }
}

TEST(Simulation, EightUnequalDevicesEndWithinATenthOfTheBound) {
  for (const Batch batch : {Batch{20000, 32, 128}, Batch{5000, 128, 384}, Batch{2000, 32, 1024},
                            Batch{1, 64, 64, 1'000'000}, Batch{5, 32, 256, 10'000}}) {
    double worst = 0;
    for (unsigned seed = 0; seed < 20; ++seed) {
      worst = std::max(worst, makespan_over_bound(seed, batch));
    }
    std::cout << batch.stacks << " x " << batch.count << " problems of n = " << batch.smallest << " to "
              << batch.largest << ": the worst makespan is " << worst << " times the bound\n";
    EXPECT_GE(worst, 1);
    EXPECT_LE(worst, 1.1);
  }
}

}  // namespace
}  // namespace batcheig::test
