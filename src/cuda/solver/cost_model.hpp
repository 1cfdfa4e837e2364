// How long a GPU takes. The figures were fitted to an H100, and are scaled to others by their multiprocessors and by
// how slow their FP64 is.
#pragma once

#include "core/device.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/solver/plan.hpp"

namespace batcheig::cuda {

/// Of one problem of the stack.
core::Cost cost_on(const runtime::Gpu& gpu, Algorithm algorithm, const core::Stack& stack,
                   const core::Settings& settings);

/// What the settings name, or else the one that is expected to be sooner for this group.
Tridiagonal choose_tridiagonal(const runtime::Gpu& gpu, core::StackSpan group, const core::Settings& settings);

}  // namespace batcheig::cuda
