#include "cuda/worker.hpp"

#include <algorithm>
#include <utility>

#include "core/failure.hpp"
#include "cuda/group_solve.hpp"

namespace batcheig::cuda {
namespace {

class Worker final : public core::Worker {
 public:
  Worker(const runtime::Gpu& gpu, std::shared_ptr<ArenaPool> arenas) : gpu_(gpu), arenas_(std::move(arenas)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() override {
    if (resources_ == nullptr) return;
    const runtime::DeviceGuard guard(gpu_.ordinal, std::nothrow);
    resources_.reset();
  }

  core::GroupStatistics solve(std::span<core::Task> group, const core::Settings& settings) override {
    Status failure = Status::device_failure;
    try {
      const runtime::DeviceGuard guard(gpu_.ordinal);
      if (resources_ == nullptr) resources_ = std::make_unique<Resources>(gpu_.ordinal);
      return core::with_scalar_type(settings.scalar,
                                    [&]<class T>(T /*type*/) { return solve_as<KernelScalar<T>>(group, settings); });
    } catch (const std::bad_alloc&) {
      if (spoil_device_outputs(group, size_of(settings.scalar))) failure = Status::out_of_memory;
    } catch (const std::exception&) {
      failure = Status::device_failure;
    }
    for (core::Task& task : group) core::fail(task, settings.scalar, {.status = failure});
    return {};
  }

 private:
  template <class T>
  core::GroupStatistics solve_as(std::span<core::Task> tasks, const core::Settings& settings) {
    const int largest_n = tasks.front().n;
    if (largest_n > kernels::blocked_limit<T>(gpu_.limits)) throw std::bad_alloc();
    JobPlanner<T> planner(tasks, largest_n <= kernels::on_chip_limit<T>(gpu_.limits), settings);
    const ArenaPool::Lease arena(*arenas_, planner.arena_bytes());

    Resources& own = *resources_;
    GroupSolve<T> solve(own, gpu_, tasks, planner.fill(own.tasks, arena.data(), own.staging), settings);
    try {
      solve.run();
    } catch (...) {
      // The arena passes to another worker.
      own.stream.drain();
      throw;
    }
    return {.stage_seconds = own.clock.seconds(), .pooled_bytes = arena.pool_in_use()};
  }

  /// Makes the outputs in device memory NaN, without allocating any. Returns whether it could.
  [[nodiscard]] bool spoil_device_outputs(std::span<const core::Task> group, ScalarSize size) const {
    const auto all_on_host = [](const core::Task& task) {
      return task.values_location == core::on_host && task.vectors.location == core::on_host;
    };
    if (std::all_of(group.begin(), group.end(), all_on_host)) return true;
    try {
      const runtime::DeviceGuard guard(gpu_.ordinal);
      runtime::Stream stream;
      const auto spoil = [&](const Lines<std::byte>& output) {
        constexpr std::byte nan_byte{0xff};
        stream.fill_lines(output.data, nan_byte, output.line_bytes(), output.pitch(), output.count);
      };
      for (const core::Task& task : group) {
        if (task.values_location != core::on_host) spoil(value_lines(task, size));
        if (task.vectors.location != core::on_host) spoil(vector_lines(task, size));
      }
      stream.synchronize();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  runtime::Gpu gpu_;
  std::shared_ptr<ArenaPool> arenas_;
  std::unique_ptr<Resources> resources_;
};

}  // namespace

std::unique_ptr<core::Worker> make_worker(const runtime::Gpu& gpu, std::shared_ptr<ArenaPool> arenas) {
  return std::make_unique<Worker>(gpu, std::move(arenas));
}

}  // namespace batcheig::cuda
