// The CUDA backend, as the layers above see it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/stream_solver.hpp"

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

/// Why there is no usable GPU, or why some are left out. Empty if all are usable.
std::string diagnosis();

/// The visible GPUs that this build has code for; none without a driver. Creates no CUDA context.
/// Throws std::invalid_argument if there are such GPUs, and another is listed.
std::vector<std::unique_ptr<core::Device>> make_devices(const Options& options = {});

/// Fills in the Location of every array. Managed memory counts as device memory, and pinned memory as the host's. A
/// stack whose first and last problems lie in different allocations is split into its problems.
/// Throws InvalidProblem if a problem has arrays on two GPUs, or one that runs past the end of its device allocation.
/// Device memory about which CUDA no longer answers is said to be on `some_gpu`.
void locate(std::vector<core::Stack>& stacks, core::ScalarType scalar, core::Location some_gpu);

/// For a stream-ordered call. Returns the GPU that holds A, or on_host, and throws InvalidProblem if another array
/// cannot be reached from there.
core::Location locate(core::ResidentStack& problems, core::ScalarType scalar, std::span<const std::byte> workspace,
                      void* stream);

/// For a solver without GPUs: marks the arrays that a stream may be writing. It does not start CUDA.
void find_pinned(std::span<core::Stack> stacks);

/// The same for a stream-ordered call. A stands in for its sizes and statuses.
void find_pinned(core::ResidentStack& problems);

/// Marks the present end of a caller's stream. A default stream is that of each GPU that holds an array. The legacy
/// stream is marked too where no worker's stream would wait for it: for pinned arrays, and if problems `may_move`.
/// Null if there is nothing to wait for. Throws std::invalid_argument if the stream is capturing a graph.
std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Stack> stacks, bool may_move = false);

/// Waits for what such a fence would, and allocates nothing. Returns false if that work has failed.
bool wait_for_stream(void* stream, std::span<const core::Stack> stacks, bool may_move);

}  // namespace batcheig::cuda
