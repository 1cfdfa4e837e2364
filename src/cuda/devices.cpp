#include "cuda/devices.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "cuda/memory/arena_pool.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/cost_model.hpp"
#include "cuda/solver/grouping.hpp"
#include "cuda/solver/plan.hpp"
#include "cuda/solver/stream_solver.hpp"
#include "cuda/solver/worker.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {
namespace {

class Device final : public core::Device {
 public:
  Device(const runtime::Gpu& gpu, const Options& options, std::shared_ptr<ArenaPool> arenas)
      : gpu_(gpu),
        memory_bytes_(options.workspace_limit > 0 ? std::min(options.workspace_limit, gpu.memory_bytes)
                                                  : gpu.memory_bytes),
        arenas_(std::move(arenas)),
        factors_(std::make_shared<FactorStore>(gpu.ordinal, options.workspace_limit > 0)),
        stream_solver_(gpu, options.workspace_limit) {}

  [[nodiscard]] Backend backend() const override { return Backend::cuda; }
  [[nodiscard]] core::Location location() const override { return gpu_.ordinal; }
  [[nodiscard]] int worker_count() const override { return workers_per_device; }
  [[nodiscard]] std::unique_ptr<core::Worker> make_worker() override {
    return cuda::make_worker(gpu_, *arenas_, *factors_);
  }

  [[nodiscard]] core::StreamSolver* stream_solver() override { return &stream_solver_; }

  [[nodiscard]] core::Fit fit(const core::Stack& stack, const core::Settings& settings) const override {
    core::Fit fit{.largest_order = kernels::largest_order, .bytes_available = memory_bytes_};
    core::Settings alone = settings;
    alone.problems_on_device = 1;
    if (stack.n <= fit.largest_order) fit.bytes_needed = make_plan(stack.member(0), alone, gpu_).workspace.total();
    return fit;
  }

  [[nodiscard]] core::Cost cost(const core::Stack& stack, const core::Settings& settings) const override {
    return cost_on(gpu_, choose_method(core::StackSpan({&stack, 1}), settings, gpu_).algorithm, stack, settings);
  }

  [[nodiscard]] core::GroupSize next_group(core::StackSpan waiting, std::size_t total, std::size_t most_bytes,
                                           const core::Settings& settings) const override {
    return cuda::next_group(waiting, total, std::min(most_bytes, 2 * arenas_->worker_share()), settings, gpu_);
  }

  /// A GPU that gives this process no context is as useless as one whose context is broken.
  [[nodiscard]] bool is_lost() noexcept override try {
    const runtime::DeviceGuard guard(gpu_.ordinal);
    return runtime::is_broken();
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const std::exception&) {
    return true;
  }

  void release_workspace() override {
    arenas_->release_idle();
    factors_->release_spares();
    stream_solver_.release_workspace();
  }

 private:
  runtime::Gpu gpu_;
  std::size_t memory_bytes_;
  std::shared_ptr<ArenaPool> arenas_;
  std::shared_ptr<FactorStore> factors_;
  StreamSolver stream_solver_;
};

const runtime::Gpu& find(const std::vector<runtime::Gpu>& usable, std::int32_t ordinal) {
  const auto gpu = std::ranges::find(usable, ordinal, &runtime::Gpu::ordinal);
  if (gpu != usable.end()) return *gpu;
  const std::string faults = diagnosis();
  std::string known;
  for (const runtime::Gpu& other : usable) known += (known.empty() ? "" : ", ") + std::to_string(other.ordinal);
  throw std::invalid_argument("option devices names GPU " + std::to_string(ordinal) + ", but the usable ones are " +
                              known + (faults.empty() ? "" : " (" + faults + ")"));
}

}  // namespace

bool is_built() noexcept { return true; }

std::string diagnosis() { return runtime::diagnose_gpus(); }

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
