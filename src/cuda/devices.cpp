#include "cuda/devices.hpp"

#include <algorithm>

#include "cuda/arena_pool.hpp"
#include "cuda/footprint.hpp"
#include "cuda/grouping.hpp"
#include "cuda/runtime.hpp"
#include "cuda/worker.hpp"

namespace batcheig::cuda {
namespace {

class Device final : public core::Device {
 public:
  Device(const runtime::Gpu& gpu, const Options& options)
      : gpu_(gpu),
        memory_bytes_(options.workspace_limit > 0 ? std::min(options.workspace_limit, gpu.memory_bytes)
                                                  : gpu.memory_bytes),
        arenas_(std::make_shared<ArenaPool>(gpu.ordinal, options.workspace_limit)) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return gpu_.ordinal; }
  [[nodiscard]] int worker_count() const override { return workers_per_device; }
  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override { return cuda::make_worker(gpu_, arenas_); }

  [[nodiscard]] core::Fit fit(const core::Task& task, const core::Settings& settings) const override {
    return core::with_scalar_type(settings.scalar,
                                  [&]<class T>(T /*type*/) { return fit_as<KernelScalar<T>>(task, settings); });
  }

  [[nodiscard]] std::size_t next_group_size(std::span<const core::Task> waiting, std::size_t total,
                                            const core::Settings& settings) const override {
    return cuda::next_group_size(waiting, total, settings, gpu_.limits, arenas_->worker_share());
  }

 private:
  template <class T>
  [[nodiscard]] core::Fit fit_as(const core::Task& task, const core::Settings& settings) const {
    core::Fit fit{.largest_order = kernels::blocked_limit<T>(gpu_.limits), .bytes_available = memory_bytes_};
    if (task.n > fit.largest_order) return fit;
    fit.bytes_needed = FootprintMeter<T>(task.n <= kernels::on_chip_limit<T>(gpu_.limits), settings)(task).total();
    return fit;
  }

  runtime::Gpu gpu_;
  std::size_t memory_bytes_;
  std::shared_ptr<ArenaPool> arenas_;
};

}  // namespace

std::vector<std::unique_ptr<core::Device>> make_devices(const Options& options) {
  std::vector<std::unique_ptr<core::Device>> devices;
  for (const runtime::Gpu& gpu : runtime::usable_gpus()) devices.push_back(std::make_unique<Device>(gpu, options));
  return devices;
}

}  // namespace batcheig::cuda
