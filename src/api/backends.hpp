// The one place that knows which backends there are.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "batcheig/solver.hpp"
#include "core/device.hpp"

namespace batcheig::api {

/// At least one device, all of one backend. Throws as Solver's constructor does.
std::vector<std::unique_ptr<core::Device>> open_devices(const Options& options);

/// Finds out where the tasks' arrays are, and throws if the backend cannot reach them.
void locate(Backend backend, std::span<core::Task> tasks, core::ScalarType scalar);

}  // namespace batcheig::api
