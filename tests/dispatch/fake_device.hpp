// A device that cuts groups of a fixed size, and runs a test's function in place of a solve.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"

namespace batcheig::test {

struct FakeBehaviour {
  core::Location location = 0;
  int workers = 2;
  std::size_t group_size = 1000;
  std::function<core::GroupStatistics(std::span<core::Task>)> solve{};
  core::Fit fit{};
};

class FakeDevice final : public core::Device {
 public:
  explicit FakeDevice(FakeBehaviour behaviour) : behaviour_(std::move(behaviour)) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return behaviour_.location; }
  [[nodiscard]] int worker_count() const override { return behaviour_.workers; }
  [[nodiscard]] int workers_made() const { return workers_made_; }

  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override {
    ++workers_made_;
    return std::make_unique<Worker>(behaviour_);
  }

  [[nodiscard]] core::Fit fit(const core::Task& /*task*/, const core::Settings& /*settings*/) const override {
    return behaviour_.fit;
  }

  [[nodiscard]] std::size_t next_group_size(std::span<const core::Task> waiting, std::size_t /*total*/,
                                            const core::Settings& /*settings*/) const override {
    return std::min(waiting.size(), behaviour_.group_size);
  }

 private:
  class Worker final : public core::Worker {
   public:
    explicit Worker(const FakeBehaviour& behaviour) : behaviour_(behaviour) {}

    core::GroupStatistics solve(std::span<core::Task> group, const core::Settings& /*settings*/) override {
      return behaviour_.solve(group);
    }

   private:
    const FakeBehaviour& behaviour_;
  };

  FakeBehaviour behaviour_;
  std::atomic<int> workers_made_ = 0;
};

inline std::vector<std::unique_ptr<core::Device>> fake_devices(const std::vector<FakeBehaviour>& behaviours) {
  std::vector<std::unique_ptr<core::Device>> devices(behaviours.size());
  std::ranges::transform(behaviours, devices.begin(), [](const auto& b) { return std::make_unique<FakeDevice>(b); });
  return devices;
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

}  // namespace batcheig::test
