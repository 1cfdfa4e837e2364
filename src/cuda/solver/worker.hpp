// Solves one group at a time, on a stream of its own.
#pragma once

#include <memory>

#include "core/device.hpp"
#include "cuda/memory/arena_pool.hpp"
#include "cuda/memory/factor_store.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// The worker touches CUDA only once it has a group. The arenas and the store must outlast it.
std::unique_ptr<core::Worker> make_worker(const runtime::Gpu& gpu, ArenaPool& arenas, FactorStore& factors);

}  // namespace batcheig::cuda
