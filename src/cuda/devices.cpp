#include "cuda/devices.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "cuda/memory/arena_pool.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/cost_model.hpp"
#include "cuda/solver/footprint.hpp"
#include "cuda/solver/grouping.hpp"
#include "cuda/solver/worker.hpp"

namespace batcheig::cuda {
namespace {

class Device final : public core::Device {
 public:
  Device(const runtime::Gpu& gpu, const Options& options, std::shared_ptr<ArenaPool> arenas)
      : gpu_(gpu),
        memory_bytes_(options.workspace_limit > 0 ? std::min(options.workspace_limit, gpu.memory_bytes)
                                                  : gpu.memory_bytes),
        arenas_(std::move(arenas)),
        factors_(std::make_shared<FactorStore>(gpu.ordinal, options.workspace_limit > 0)) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return gpu_.ordinal; }
  [[nodiscard]] int worker_count() const override { return workers_per_device; }
  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override {
    return cuda::make_worker(gpu_, *arenas_, *factors_);
  }

  [[nodiscard]] core::Fit fit(const core::Task& task, const core::Settings& settings) const override {
    return core::with_scalar_type(settings.scalar,
                                  [&]<class T>(T /*type*/) { return fit_as<KernelScalar<T>>(task, settings); });
  }

  [[nodiscard]] core::Cost cost(const core::Task& task, const core::Settings& settings) const override {
    return cost_on(gpu_, task, settings);
  }

  [[nodiscard]] core::GroupSize next_group(std::span<const core::Task> waiting, std::size_t total,
                                           std::size_t most_bytes, const core::Settings& settings) const override {
    return cuda::next_group(waiting, total, std::min(most_bytes, 2 * arenas_->worker_share()), settings, gpu_);
  }

  [[nodiscard]] bool is_lost() noexcept override try {
    const runtime::DeviceGuard guard(gpu_.ordinal);
    return runtime::is_broken();
  } catch (const std::exception&) {
    return true;
  }

  void release_workspace() override {
    arenas_->release_idle();
    factors_->release_spares();
  }

 private:
  template <class T>
  [[nodiscard]] core::Fit fit_as(const core::Task& task, const core::Settings& settings) const {
    core::Fit fit{.largest_order = kernels::blocked_limit<T>(gpu_.limits), .bytes_available = memory_bytes_};
    if (task.n > fit.largest_order) return fit;
    const bool on_chip = task.n <= kernels::on_chip_limit<T>(gpu_.limits);
    fit.bytes_needed = FootprintMeter<T>(gpu_.ordinal, on_chip, settings)(task).total();
    return fit;
  }

  runtime::Gpu gpu_;
  std::size_t memory_bytes_;
  std::shared_ptr<ArenaPool> arenas_;
  std::shared_ptr<FactorStore> factors_;
};

const runtime::Gpu& find(const std::vector<runtime::Gpu>& usable, std::int32_t ordinal) {
  const auto gpu = std::ranges::find(usable, ordinal, &runtime::Gpu::ordinal);
  if (gpu != usable.end()) return *gpu;
  std::string known;
  for (const runtime::Gpu& other : usable) known += (known.empty() ? "" : ", ") + std::to_string(other.ordinal);
  throw std::invalid_argument("option devices names GPU " + std::to_string(ordinal) + ", but the usable ones are " +
                              known);
}

}  // namespace

bool is_built() noexcept { return true; }

std::vector<GpuDescription> describe_gpus() {
  std::vector<GpuDescription> descriptions;
  for (const runtime::Gpu& gpu : runtime::usable_gpus()) {
    descriptions.push_back({gpu.ordinal, gpu.memory_bytes, runtime::name_of(gpu)});
  }
  return descriptions;
}

std::vector<std::unique_ptr<core::Device>> make_devices(const Options& options) {
  const std::vector<runtime::Gpu> usable = runtime::usable_gpus();
  std::vector<runtime::Gpu> chosen = usable;
  if (!usable.empty() && !options.ordinals.empty()) {
    chosen.clear();
    for (const std::int32_t ordinal : options.ordinals) chosen.push_back(find(usable, ordinal));
  }

  std::map<core::Location, std::shared_ptr<ArenaPool>> pools;
  std::vector<std::unique_ptr<core::Device>> devices;
  for (const runtime::Gpu& gpu : chosen) {
    std::shared_ptr<ArenaPool>& pool = pools[gpu.ordinal];
    if (pool == nullptr) pool = std::make_shared<ArenaPool>(gpu.ordinal, options.workspace_limit);
    devices.push_back(std::make_unique<Device>(gpu, options, pool));
  }
  return devices;
}

}  // namespace batcheig::cuda
