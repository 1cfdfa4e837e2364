// The real planner and scheduler, driven through seeded schedules by simulated devices.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <numeric>
#include <random>

#include "dispatch/scheduler.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

using dispatch::Assignment;
using dispatch::Call;
using Kind = dispatch::Result::Kind;

/// Random calls, cancellations and faults, in a random order.
class Storm {
 public:
  explicit Storm(unsigned seed)
      : random_(seed), device_set_(random_device_set()), scheduler_(device_set_, draw(2) == 0) {}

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
    for (const auto& call : calls_) expect_each_task_ended_once(*call);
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
             .task_bytes = 4'000'000U * draw(3)};
    }
    return fake_device_set(gpus, draw(2) == 0 ? Cpu::in_reserve : Cpu::when_sooner);
  }

  /// Merged tasks are copies, so each counts its solves through its own pointer.
  void add_call() {
    std::vector<core::Task> tasks = tasks_of_orders(std::vector(draw(14), 0));
    std::vector<int>& solves = solves_.emplace_back(tasks.size());
    for (core::Task& task : tasks) {
      task.n = 1 + draw(9);
      task.a.data = &solves[task.index];
      if (draw(3) == 0) task.a.location = device_set_[draw(device_set_.size())].location();
    }
    scheduler_.add(*calls_.emplace_back(planned(std::move(tasks), device_set_)));
  }

  static int& solves_of(const core::Task& task) { return *static_cast<int*>(const_cast<void*>(task.a.data)); }

  void start_all() {
    while (Assignment* assignment = scheduler_.next()) {
      const core::Location here = device_set_[assignment->device].location();
      ASSERT_EQ(std::ranges::count(lost_, here), 0);
      ASSERT_EQ(std::ranges::count(running_, assignment), 0);
      ASSERT_TRUE(std::ranges::is_sorted(assignment->tasks(), std::greater{}, &core::Task::n));
      for (const core::Task& task : assignment->tasks()) {
        ASSERT_TRUE(here != core::on_host || task.a.location == core::on_host);
      }
      running_.push_back(assignment);
    }
    while (const Call* call = scheduler_.take_ended()) ++endings_[call];
  }

  void finish_one() {
    const auto place = running_.begin() + draw(running_.size());
    Assignment& assignment = **place;
    running_.erase(place);
    const core::Location here = device_set_[assignment.device].location();
    const int choice = draw(40);
    Kind kind = choice < 5 ? Kind::out_of_memory : choice < 10 ? Kind::failed : Kind::solved;
    if (choice == 10 && here != core::on_host) {
      kind = Kind::device_lost;
      lost_.push_back(here);
    }
    for (core::Task& task : assignment.tasks()) {
      // A group that fails may have got anywhere.
      task.outcome = {.status = kind == Kind::solved ? Status::ok : Status::no_convergence, .found = task.n};
      solves_of(task) += kind == Kind::solved ? 1 : 0;
    }
    scheduler_.finish(assignment, {.kind = kind});
  }

  void expect_each_task_ended_once(const Call& call) {
    ASSERT_EQ(endings_[&call], 1);
    ASSERT_EQ(call.progress.ended, call.tasks.size());
    Indices indices = indices_of(call.tasks);
    std::ranges::sort(indices);
    ASSERT_EQ(indices, indices_of(tasks_of_orders(std::vector(indices.size(), 0))));
    for (const core::Task& task : call.tasks) {
      const Status status = task.outcome.status;
      ++statuses[status];
      ASSERT_NE(status, Status::no_convergence);
      ASSERT_EQ(solves_of(task), status == Status::ok ? 1 : 0);
      ASSERT_EQ(task.outcome.found, status == Status::ok ? task.n : 0);
      ASSERT_TRUE(status != Status::cancelled || call.progress.cancelled);
    }
  }

  std::mt19937 random_;
  dispatch::DeviceSet device_set_;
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
  return {.latency = between(&Row::alone), .own = between(&Row::in_batch)};
}

/// Eight devices of up to four times each other's speed, about which the cost model is wrong by up to a quarter. A
/// group waits out its latency beside the others, and then has the device to itself. No schedule can beat the bound:
/// the shortest latency, and then all devices busy to the end.
double makespan_over_bound(unsigned seed, std::size_t count, int smallest, int largest) {
  std::mt19937 random(seed);
  std::vector<FakeBehaviour> gpus;
  std::vector<double> speeds;
  for (core::Location gpu = 0; gpu < 8; ++gpu) {
    speeds.push_back(std::uniform_real_distribution(0.25, 1.0)(random));
    const double believed = speeds.back() * std::uniform_real_distribution(0.75, 1.25)(random);
    const auto cost = [believed](const core::Task& task) {
      return core::Cost{measured(task.n).latency, measured(task.n).own / believed};
    };
    gpus.push_back({.location = gpu, .workers = 4, .group_size = 65535, .cost = cost});
  }
  std::vector<int> orders(count);
  double work = 0;
  for (int& n : orders) work += measured(n = std::uniform_int_distribution(smallest, largest)(random)).own;

  const dispatch::DeviceSet device_set = fake_device_set(gpus);
  dispatch::Scheduler scheduler(device_set, true);
  const auto call = planned(tasks_of_orders(orders), device_set);
  scheduler.add(*call);
  std::multimap<double, Assignment*> ends;
  std::vector<double> free_from(gpus.size());
  for (double now = 0;;) {
    while (Assignment* assignment = scheduler.next()) {
      double& end = free_from[assignment->device];
      end = std::max(end, now + dispatch::hand_over_seconds + measured(assignment->tasks().front().n).latency);
      for (const core::Task& task : assignment->tasks()) end += measured(task.n).own / speeds[assignment->device];
      ends.emplace(end, assignment);
    }
    if (ends.empty()) {
      EXPECT_EQ(call->unfinished, 0U);
      const double earliest_start = dispatch::hand_over_seconds + measured(smallest).latency;
      return now / (earliest_start + work / std::accumulate(speeds.begin(), speeds.end(), 0.0));
    }
    now = ends.begin()->first;
    scheduler.finish(*ends.extract(ends.begin()).mapped(), {});
  }
}

TEST(Simulation, EightUnequalDevicesEndWithinATenthOfTheBound) {
  struct Batch {
    std::size_t count;
    int smallest;
    int largest;
  };
  for (const Batch batch : {Batch{20000, 32, 128}, Batch{5000, 128, 384}, Batch{2000, 32, 1024}}) {
    double worst = 0;
    for (unsigned seed = 0; seed < 20; ++seed) {
      worst = std::max(worst, makespan_over_bound(seed, batch.count, batch.smallest, batch.largest));
    }
    std::cout << batch.count << " problems of n = " << batch.smallest << " to " << batch.largest
              << ": the worst makespan is " << worst << " times the bound\n";
    EXPECT_GE(worst, 1);
    EXPECT_LE(worst, 1.1);
  }
}

}  // namespace
}  // namespace batcheig::test
