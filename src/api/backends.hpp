// The one place that knows which backends there are.
#pragma once

#include <memory>
#include <span>

#include "batcheig/solver.hpp"
#include "dispatch/device_set.hpp"

namespace batcheig::api {

/// Checks all the options. Throws as Solver's constructor does.
dispatch::DeviceSet open_devices(const Options& options);

/// Finds out where the tasks' arrays are, and throws if a device at `first` and its kind cannot reach them.
void locate(core::Location first, std::span<core::Task> tasks, core::ScalarType scalar);

/// Null if there is nothing to wait for.
std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Task> tasks, bool may_move);

/// The host threads of a call from this thread, which another thread may come to carry out.
int threads_for_call(const Options& options);

}  // namespace batcheig::api
