// Solves one group at a time, on a stream of its own.
#pragma once

#include <memory>

#include "core/device.hpp"
#include "cuda/arena_pool.hpp"
#include "cuda/runtime.hpp"

namespace batcheig::cuda {

/// The worker touches CUDA only once it has a group, and reports every failure as the outcome of that group's tasks.
std::unique_ptr<core::Worker> make_worker(const runtime::Gpu& gpu, std::shared_ptr<ArenaPool> arenas);

}  // namespace batcheig::cuda
