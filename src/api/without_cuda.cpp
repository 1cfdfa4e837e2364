// The CUDA backend of a build without CUDA: it finds no GPU, so every array is the host's.
#include "cuda/devices.hpp"

namespace batcheig::cuda {

bool is_built() noexcept { return false; }

std::vector<GpuDescription> describe_gpus() { return {}; }

std::string diagnosis() { return "this build has no CUDA"; }

std::vector<std::unique_ptr<core::Device>> make_devices(const Options& /*options*/) { return {}; }

void locate(std::vector<core::Stack>& /*stacks*/, core::ScalarType /*scalar*/, core::Location /*some_gpu*/) {}

core::Location locate(core::ResidentStack& /*problems*/, core::ScalarType /*scalar*/,
                      std::span<const std::byte> /*workspace*/, void* /*stream*/) {
  return core::on_host;
}

void find_pinned(std::span<core::Stack> /*stacks*/) {}

void find_pinned(core::ResidentStack& /*problems*/) {}

std::unique_ptr<core::Fence> make_fence(void* /*stream*/, std::span<const core::Stack> /*stacks*/, bool /*may_move*/) {
  return nullptr;
}

bool wait_for_stream(void* /*stream*/, std::span<const core::Stack> /*stacks*/, bool /*may_move*/) { return true; }

}  // namespace batcheig::cuda
