#include "cpu/device.hpp"

#include <unistd.h>

#include "cpu/arena.hpp"
#include "cpu/cores.hpp"
#include "cpu/pipeline.hpp"

namespace batcheig::cpu {
namespace {

std::size_t physical_memory() {
  static const std::size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

class Worker final : public core::Worker {
 public:
  explicit Worker(std::size_t workspace_limit) : arena_(workspace_limit) {}

  core::GroupStatistics solve(std::span<core::Task> group, const core::Settings& settings) override {
    return solve_group(group, settings, arena_);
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

  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override {
    return std::make_unique<Worker>(workspace_limit_);
  }

  [[nodiscard]] core::Fit fit(const core::Task& task, const core::Settings& settings) const override {
    return {.bytes_needed = workspace_bytes(task.n, settings),
            .bytes_available = workspace_limit_ != 0 ? workspace_limit_ : physical_memory()};
  }

  /// Workspace belongs to a thread, not to a problem, so there is no reason to cut a batch.
  [[nodiscard]] std::size_t next_group_size(std::span<const core::Task> waiting, std::size_t /*total*/,
                                            const core::Settings& /*settings*/) const override {
    return waiting.size();
  }

 private:
  std::size_t workspace_limit_;
};

}  // namespace

std::unique_ptr<core::Device> make_device(std::size_t workspace_limit) {
  return std::make_unique<Device>(workspace_limit);
}

}  // namespace batcheig::cpu
