#include "dispatch/dispatcher.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <cmath>
#include <latch>
#include <new>
#include <stdexcept>
#include <thread>

#include "tests/dispatch/fake_device.hpp"

namespace batcheig::test {
namespace {

using core::GroupStatistics;
using core::Task;

GroupStatistics run(dispatch::Dispatcher& dispatcher, std::vector<Task>& tasks) {
  const core::Settings settings;
  dispatch::Scheduler scheduler;
  return dispatcher.run(scheduler.plan(tasks, dispatcher.devices(), settings), settings);
}

int workers_made(const dispatch::Dispatcher& dispatcher) {
  return dynamic_cast<const FakeDevice&>(*dispatcher.devices().front()).workers_made();
}

TEST(Dispatcher, RunsALoneGroupOnTheCallersThreadWithTheSameWorkerEachTime) {
  std::vector<std::thread::id> threads;
  const auto note_thread = [&](auto) {
    threads.push_back(std::this_thread::get_id());
    return GroupStatistics{};
  };
  dispatch::Dispatcher dispatcher(fake_devices({{.workers = 4, .solve = note_thread}}));
  std::vector<Task> tasks = tasks_of_orders({3, 4});
  for (int call = 0; call < 3; ++call) run(dispatcher, tasks);
  EXPECT_EQ(threads, std::vector(3, std::this_thread::get_id()));
  EXPECT_EQ(workers_made(dispatcher), 1);
}

TEST(Dispatcher, OverlapsAllWorkersAndAddsUpTheWorkspaceOfEachDevice) {
  std::barrier all_workers(4);
  const auto meet = [&](std::span<Task> group) {
    all_workers.arrive_and_wait();
    GroupStatistics statistics{.workspace_bytes = static_cast<std::size_t>(group.front().n)};
    statistics.stage_seconds[1] = 0.5;
    return statistics;
  };
  dispatch::Dispatcher dispatcher(fake_devices({{0, 2, 1, meet}, {1, 2, 1, meet}}));
  std::vector<Task> tasks = tasks_of_orders({100, 20, 90, 80});
  tasks[0].a.location = tasks[1].a.location = 0;
  tasks[2].a.location = tasks[3].a.location = 1;
  const GroupStatistics total = run(dispatcher, tasks);
  EXPECT_EQ(total.workspace_bytes, 90U + 80U);
  EXPECT_EQ(total.stage_seconds[1], 2);
}

TEST(Dispatcher, CountsOneArenaForGroupsThatTakeTurns) {
  const auto use_n_bytes = [](std::span<Task> group) {
    return GroupStatistics{.workspace_bytes = static_cast<std::size_t>(group.front().n)};
  };
  dispatch::Dispatcher dispatcher(fake_devices({{0, 1, 1, use_n_bytes}}));
  std::vector<Task> tasks = tasks_of_orders({5, 30, 8});
  EXPECT_EQ(run(dispatcher, tasks).workspace_bytes, 30U);
}

TEST(Dispatcher, TurnsAWorkersExceptionIntoTheStatusOfItsGroupAndReplacesTheWorker) {
  const auto fail_some = [](std::span<Task> group) {
    if (group.front().n == 3) throw std::runtime_error("lost");
    if (group.front().n == 2) throw std::bad_alloc();
    return GroupStatistics{};
  };
  dispatch::Dispatcher dispatcher(fake_devices({{0, 1, 1, fail_some}}));
  std::vector<Task> tasks = tasks_of_orders({3, 2, 1});
  double value = 0;
  std::array<double, 2> vector{};
  tasks[1].count = 1;
  tasks[1].values = &value;
  tasks[1].vectors = {vector.data(), 2};

  run(dispatcher, tasks);
  EXPECT_EQ(tasks[0].outcome.status, Status::device_failure);
  EXPECT_EQ(tasks[1].outcome.status, Status::out_of_memory);
  EXPECT_EQ(tasks[2].outcome.status, Status::ok);
  EXPECT_TRUE(std::isnan(value) && std::isnan(vector[0]) && std::isnan(vector[1]));
  EXPECT_EQ(workers_made(dispatcher), 3);
}

TEST(Dispatcher, SolvesEveryTaskOnceForManyCallersWithinItsWorkers) {
  constexpr int workers = 3;
  constexpr int callers = 8;
  std::atomic<int> running = 0;
  const auto count_visits = [&](std::span<Task> group) {
    EXPECT_LE(++running, workers);
    std::this_thread::yield();
    for (Task& task : group) ++task.outcome.minor;
    --running;
    return GroupStatistics{};
  };
  dispatch::Dispatcher dispatcher(fake_devices({{0, workers, 2, count_visits}}));
  std::latch start(callers);
  const auto call_often = [&] {
    start.arrive_and_wait();
    for (int call = 0; call < 200; ++call) {
      std::vector<Task> tasks = tasks_of_orders(std::vector(1 + call % 9, 4));
      run(dispatcher, tasks);
      for (const Task& task : tasks) ASSERT_EQ(task.outcome.minor, 1);
    }
  };
  std::vector<std::jthread> threads(callers);
  for (std::jthread& thread : threads) thread = std::jthread(call_often);
  threads.clear();
  EXPECT_LE(workers_made(dispatcher), workers);
}

}  // namespace
}  // namespace batcheig::test
