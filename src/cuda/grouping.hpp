// Which tasks advance together.
#pragma once

#include <cstddef>
#include <span>

#include "core/device.hpp"
#include "kernels/queue.hpp"

namespace batcheig::cuda {

/// Enough for one group to upload, one to compute, one to download and one to be on the host's cores.
inline constexpr int workers_per_device = 4;

/// As core::Device::next_group_size. A task that needs more than `worker_share` bytes of workspace goes alone.
std::size_t next_group_size(std::span<const core::Task> waiting, std::size_t total, const core::Settings& settings,
                            const kernels::DeviceLimits& limits, std::size_t worker_share);

}  // namespace batcheig::cuda
