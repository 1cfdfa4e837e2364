// Which problems advance together.
#pragma once

#include <cstddef>

#include "core/device.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// As core::Device::next_group. A problem that needs more than `most_bytes` goes alone.
core::GroupSize next_group(core::StackSpan waiting, std::size_t total, std::size_t most_bytes,
                           const core::Settings& settings, const runtime::Gpu& gpu);

/// The part of the GPU that a group's kernels are to fill.
runtime::Gpu share_of(const runtime::Gpu& gpu, core::StackSpan group, const core::Settings& settings);

}  // namespace batcheig::cuda
