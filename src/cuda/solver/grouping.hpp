// Which tasks advance together.
#pragma once

#include <cstddef>
#include <span>

#include "core/device.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// Enough for one group to upload, one to compute, one to download and one to be on the host's cores.
inline constexpr int workers_per_device = 4;

/// As core::Device::next_group. A task that needs more than `most_bytes` goes alone.
core::GroupSize next_group(std::span<const core::Task> waiting, std::size_t total, std::size_t most_bytes,
                           const core::Settings& settings, const runtime::Gpu& gpu);

/// The part of the GPU that a group's kernels are to fill.
runtime::Gpu share_of(const runtime::Gpu& gpu, std::span<const core::Task> group, const core::Settings& settings);

}  // namespace batcheig::cuda
