// A device with a plain cost and plain groups, which runs a test's function in place of a solve.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "dispatch/device_set.hpp"
#include "dispatch/distributor.hpp"

namespace batcheig::test {

struct FakeBehaviour {
  core::Location location = 0;
  int workers = 2;
  std::size_t group_size = 1000;
  std::size_t problem_bytes = 0;
  core::Fit fit{};
  /// A second for each unit of n, and no latency.
  std::function<core::Cost(const core::Stack&)> cost = [](const core::Stack& problem) {
    return core::Cost{0, 1.0 * problem.n};
  };
  std::function<void(core::StackSpan)> solve{};
  std::function<bool()> is_lost = [] { return false; };
};

inline void record_as_solved(core::StackSpan group, core::Outcomes& outcomes) {
  for (const core::Stack& stack : group) outcomes.add(core::outcome_of(stack, core::solved(stack)));
}

class FakeDevice final : public core::Device {
 public:
  explicit FakeDevice(FakeBehaviour behaviour) : behaviour_(std::move(behaviour)) {}

  [[nodiscard]] Backend backend() const override { return location() == core::on_host ? Backend::cpu : Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return behaviour_.location; }
  [[nodiscard]] int worker_count() const override { return behaviour_.workers; }
  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override { return std::make_unique<Worker>(behaviour_); }
  [[nodiscard]] bool is_lost() noexcept override { return behaviour_.is_lost(); }

  [[nodiscard]] core::Fit fit(const core::Stack& /*problem*/, const core::Settings& /*settings*/) const override {
    return behaviour_.fit;
  }

  [[nodiscard]] core::Cost cost(const core::Stack& problem, const core::Settings& /*settings*/) const override {
    return behaviour_.cost(problem);
  }

  [[nodiscard]] core::GroupSize next_group(core::StackSpan waiting, std::size_t /*total*/, std::size_t /*most_bytes*/,
                                           const core::Settings& /*settings*/) const override {
    const std::size_t size = std::min(waiting.size(), behaviour_.group_size);
    return {size, size * behaviour_.problem_bytes};
  }

 private:
  class Worker final : public core::Worker {
   public:
    explicit Worker(const FakeBehaviour& behaviour) : behaviour_(behaviour) {}

    core::GroupStatistics solve(core::StackSpan group, const core::Settings& /*settings*/,
                                core::Outcomes& outcomes) override {
      behaviour_.solve(group);
      record_as_solved(group, outcomes);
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

/// Host problems with these orders, numbered from zero. They ask for no pairs, so they need no outputs.
inline std::vector<core::Stack> problems_of_orders(const std::vector<int>& orders) {
  std::vector<core::Stack> problems(orders.size());
  for (std::size_t k = 0; k < problems.size(); ++k) {
    problems[k].n = orders[k];
    problems[k].index = static_cast<std::uint32_t>(k);
  }
  return problems;
}

/// Likewise one stack.
inline std::vector<core::Stack> stack_of(std::uint32_t count, int n) {
  std::vector<core::Stack> stacks = problems_of_orders({n});
  stacks[0].count = count;
  return stacks;
}

inline std::unique_ptr<dispatch::Call> distributed(std::vector<core::Stack> problems,
                                                   const dispatch::DeviceSet& devices) {
  auto call = std::make_unique<dispatch::Call>();
  call->stacks = std::move(problems);
  dispatch::Distributor().distribute(*call, devices);
  return call;
}

using Indices = std::vector<std::size_t>;

inline Indices indices_of(core::StackSpan problems) {
  Indices indices;
  for (const core::Stack& stack : problems) {
    for (std::size_t k = 0; k < stack.count; ++k) indices.push_back(stack.index + k);
  }
  return indices;
}

/// Throws unless the problem has ended.
inline const ProblemReport& report_of(const dispatch::Call& call, std::size_t problem) {
  for (const core::Outcome& outcome : call.outcomes) {
    if (problem >= outcome.index && problem < outcome.index + outcome.count) return outcome.report;
  }
  throw std::logic_error("the problem has not ended");
}

}  // namespace batcheig::test
