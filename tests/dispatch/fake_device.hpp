// A device with a plain cost and plain groups, which runs a test's function in place of a solve.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "dispatch/device_set.hpp"
#include "dispatch/planner.hpp"

namespace batcheig::test {

struct FakeBehaviour {
  core::Location location = 0;
  int workers = 2;
  std::size_t group_size = 1000;
  std::size_t task_bytes = 0;
  core::Fit fit{};
  /// A second for each unit of n, and no latency.
  std::function<core::Cost(const core::Task&)> cost = [](const core::Task& task) {
    return core::Cost{0, 1.0 * task.n};
  };
  std::function<void(std::span<core::Task>)> solve{};
  std::function<bool()> is_lost = [] { return false; };
};

class FakeDevice final : public core::Device {
 public:
  explicit FakeDevice(FakeBehaviour behaviour) : behaviour_(std::move(behaviour)) {}

  [[nodiscard]] Backend backend() const override { return location() == core::on_host ? Backend::cpu : Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return behaviour_.location; }
  [[nodiscard]] int worker_count() const override { return behaviour_.workers; }
  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override { return std::make_unique<Worker>(behaviour_); }
  [[nodiscard]] bool is_lost() noexcept override { return behaviour_.is_lost(); }

  [[nodiscard]] core::Fit fit(const core::Task& /*task*/, const core::Settings& /*settings*/) const override {
    return behaviour_.fit;
  }

  [[nodiscard]] core::Cost cost(const core::Task& task, const core::Settings& /*settings*/) const override {
    return behaviour_.cost(task);
  }

  [[nodiscard]] core::GroupSize next_group(std::span<const core::Task> waiting, std::size_t /*total*/,
                                           std::size_t /*most_bytes*/,
                                           const core::Settings& /*settings*/) const override {
    const std::size_t size = std::min(waiting.size(), behaviour_.group_size);
    return {size, size * behaviour_.task_bytes};
  }

 private:
  class Worker final : public core::Worker {
   public:
    explicit Worker(const FakeBehaviour& behaviour) : behaviour_(behaviour) {}

    core::GroupStatistics solve(std::span<core::Task> group, const core::Settings& /*settings*/) override {
      behaviour_.solve(group);
      return {};
    }

   private:
    const FakeBehaviour& behaviour_;
  };

  FakeBehaviour behaviour_;
};

using Cpu = dispatch::DeviceSet::Cpu;

inline dispatch::DeviceSet fake_device_set(const std::vector<FakeBehaviour>& gpus, Cpu role = Cpu::in_reserve,
                                           FakeBehaviour cpu = {}) {
  std::vector<std::unique_ptr<core::Device>> devices;
  for (const FakeBehaviour& gpu : gpus) devices.push_back(std::make_unique<FakeDevice>(gpu));
  cpu.location = core::on_host;
  devices.push_back(std::make_unique<FakeDevice>(cpu));
  return {std::move(devices), role};
}

/// Host tasks with these orders, numbered from zero. They ask for no pairs, so they need no outputs.
inline std::vector<core::Task> tasks_of_orders(const std::vector<int>& orders) {
  std::vector<core::Task> tasks(orders.size());
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    tasks[k].n = orders[k];
    tasks[k].index = static_cast<std::uint32_t>(k);
  }
  return tasks;
}

inline std::unique_ptr<dispatch::Call> planned(std::vector<core::Task> tasks, const dispatch::DeviceSet& device_set) {
  auto call = std::make_unique<dispatch::Call>();
  call->tasks = std::move(tasks);
  dispatch::Planner().plan(*call, device_set);
  return call;
}

using Indices = std::vector<std::size_t>;

inline Indices indices_of(std::span<const core::Task> tasks) {
  Indices indices;
  for (const core::Task& task : tasks) indices.push_back(task.index);
  return indices;
}

}  // namespace batcheig::test
