// The CUDA backend, as the layers above see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/task.hpp"

namespace batcheig::cuda {

struct Options {
  std::size_t workspace_limit = 0;  ///< Bytes on each device, for all its workers. 0 chooses from the free memory.
  std::span<const std::int32_t> ordinals{};  ///< None means all. Each that is listed twice is made twice.
};

struct GpuDescription {
  core::Location ordinal = 0;
  std::size_t memory_bytes = 0;
  std::string name;
};

/// False in the stand-in that a build without CUDA links.
bool is_built() noexcept;

/// The GPUs that make_devices takes by default.
std::vector<GpuDescription> describe_gpus();

/// The visible GPUs of compute capability 8.0 or more; none without a driver. Creates no CUDA context.
/// Throws std::invalid_argument if there are such GPUs, and another is listed.
std::vector<std::unique_ptr<core::Device>> make_devices(const Options& options = {});

/// Fills in the Location of every array. Managed memory counts as device memory, pinned memory as the host's.
/// Throws InvalidProblem if a task has arrays on two GPUs, or one that runs past the end of its device allocation.
/// Device memory about which CUDA no longer answers is said to be on `some_gpu`.
void locate(std::span<core::Task> tasks, core::ScalarType scalar, core::Location some_gpu);

/// Marks the present end of a caller's stream. A default stream is that of each GPU that holds an array of the tasks.
/// If they `may_move`, the legacy streams of those GPUs are marked too: the workers of another GPU ignore them.
std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Task> tasks, bool may_move = false);

}  // namespace batcheig::cuda
