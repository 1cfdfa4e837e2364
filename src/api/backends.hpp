// The one place that knows which backends there are.
#pragma once

#include <memory>
#include <span>
#include <thread>
#include <vector>

#include "batcheig/solver.hpp"
#include "core/stream_solver.hpp"
#include "dispatch/device_set.hpp"

namespace batcheig::api {

/// Checks all the options. Throws as Solver's constructor does.
dispatch::DeviceSet open_devices(const Options& options);

/// Finds out where the stacks' arrays are, and throws if a solver whose first device is at `first` cannot reach them.
/// A stack that turns out to span several kinds of memory is split.
void locate(core::Location first, std::vector<core::Stack>& stacks, core::ScalarType scalar);

/// The same for a stream-ordered call, whose arrays must all be in one place. Returns that place.
core::Location locate(core::Location first, core::ResidentStack& problems, core::ScalarType scalar,
                      std::span<const std::byte> workspace, void* stream);

/// Null if there is nothing to wait for. Throws std::invalid_argument if the stream is capturing a graph.
std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Stack> stacks, bool may_move);

/// Waits for what such a fence would, and allocates nothing. Returns false if that work has failed.
bool wait_for_stream(void* stream, std::span<const core::Stack> stacks, bool may_move);

/// Lets a thread of the library run on all the process's cores, wherever its creator is pinned.
void adopt_thread(std::thread& thread);

/// The host threads of a call from this thread, which another thread may come to carry out.
int threads_for_call(const Options& options);

}  // namespace batcheig::api
