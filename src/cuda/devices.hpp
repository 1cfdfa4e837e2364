// The CUDA backend, as the floors above see it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "core/task.hpp"

namespace batcheig::cuda {

struct Options {
  std::size_t workspace_limit = 0;  ///< Bytes on each device, for all its workers. 0 chooses from the free memory.
};

/// The visible GPUs of compute capability 8.0 or more; none without a driver. Creates no CUDA context.
std::vector<std::unique_ptr<core::Device>> make_devices(const Options& options = {});

/// Fills in the Location of every array. Managed memory counts as device memory, pinned memory as the host's.
/// Throws InvalidProblem if a task has arrays on two GPUs, or one that runs past the end of its device allocation.
void locate(std::span<core::Task> tasks, core::ScalarType scalar);

}  // namespace batcheig::cuda
