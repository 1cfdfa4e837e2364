// The CUDA backend of a build without CUDA: it finds no GPU, so every array is the host's.
#include "cuda/devices.hpp"

namespace batcheig::cuda {

bool is_built() noexcept { return false; }

std::vector<GpuDescription> describe_gpus() { return {}; }

std::vector<std::unique_ptr<core::Device>> make_devices(const Options& /*options*/) { return {}; }

void locate(std::span<core::Task> /*tasks*/, core::ScalarType /*scalar*/, core::Location /*some_gpu*/) {}

std::unique_ptr<core::Fence> make_fence(void* /*stream*/, std::span<const core::Task> /*tasks*/, bool /*may_move*/) {
  return nullptr;
}

}  // namespace batcheig::cuda
