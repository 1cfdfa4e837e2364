#include "cpu/device.hpp"

#include <algorithm>
#include <cmath>

#include "core/scalar.hpp"
#include "cpu/arena.hpp"
#include "cpu/host_memory.hpp"
#include "cpu/pipeline.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tiny_pipeline.hpp"

namespace batcheig::cpu {
namespace {

int threads(const core::Settings& settings) {
  return settings.threads > 0 ? std::min(settings.threads, core_count()) : core_count();
}

class Worker final : public core::Worker {
 public:
  explicit Worker(std::size_t workspace_limit) : arena_(workspace_limit) {}

  core::GroupStatistics solve(core::StackSpan group, const core::Settings& settings,
                              core::Outcomes& outcomes) override {
    return solve_group(group, settings, arena_, outcomes);
  }

 private:
  Arena arena_;
};

class Device final : public core::Device {
 public:
  explicit Device(std::size_t workspace_limit) : workspace_limit_(workspace_limit) {}

  [[nodiscard]] Backend backend() const override { return Backend::cpu; }
  [[nodiscard]] core::Location location() const override { return core::on_host; }

  /// One worker can fill the machine; the others serve callers that each bring a few problems. A limit on the
  /// workspace is not divided, so that the largest problem it admits does not depend on the count of cores.
  [[nodiscard]] int worker_count() const override { return workspace_limit_ == 0 ? core_count() : 1; }

  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override { return std::make_unique<Worker>(memory_); }

  [[nodiscard]] core::Fit fit(const core::Stack& stack, const core::Settings& settings) const override {
    return {.bytes_needed = is_tiny(stack, settings) ? 0 : workspace_bytes(stack.n, settings),
            .bytes_available = memory_};
  }

  /// Fitted to one core of a Xeon at half the pairs. The cores take a problem each, and help a large one a little.
  [[nodiscard]] core::Cost cost(const core::Stack& stack, const core::Settings& settings) const override {
    const double cores = threads(settings);
    if (is_tiny(stack, settings)) {
      // Even one problem takes a whole vector, and threads beyond the first few mostly wait for memory.
      constexpr double lanes = 8;
      const double seconds = tiny_seconds(stack.n, settings.scalar);
      return {.latency = 2e-6 + lanes * seconds, .each = seconds / std::pow(cores, 0.9)};
    }
    const double n = stack.n;
    const double complex_double = 4e-6 + 1e-6 * n + 6e-8 * n * n + 3.5e-10 * n * n * n;
    const double alone = complex_double * (core::is_complex_type(settings.scalar) ? 1 : 0.5) *
                         (core::is_double_type(settings.scalar) ? 1 : 0.6);
    return {.latency = alone * (1 - 1 / cores) / std::clamp(n / 256, 1.0, std::sqrt(cores)), .each = alone / cores};
  }

  /// Workspace belongs to a thread, not to a problem, so there is no reason to cut a batch.
  [[nodiscard]] core::GroupSize next_group(core::StackSpan waiting, std::size_t /*total*/, std::size_t /*most_bytes*/,
                                           const core::Settings& settings) const override {
    const auto is_tiny_one = [&](const core::Stack& stack) { return is_tiny(stack, settings); };
    const std::size_t each =
        std::ranges::all_of(waiting, is_tiny_one) ? 0 : workspace_bytes(waiting.front().n, settings);
    const std::size_t slots = std::min<std::size_t>(waiting.size(), threads(settings));
    return {.problems = waiting.size(), .bytes = std::min(slots * each, memory_)};
  }

 private:
  std::size_t workspace_limit_;
  std::size_t memory_ = workspace_limit_ != 0 ? workspace_limit_ : host_memory_bytes();
};

}  // namespace

std::unique_ptr<core::Device> make_device(std::size_t workspace_limit) {
  return std::make_unique<Device>(workspace_limit);
}

}  // namespace batcheig::cpu
