#include "dispatch/dispatcher.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

namespace batcheig::dispatch {
namespace {

/// A worker's groups take turns in its arena, while the arenas of one device's workers add up.
core::GroupStatistics summarise(std::span<const Group> groups, std::span<const Assignment> assignments) {
  core::GroupStatistics total;
  std::vector<std::size_t> worker_bytes;
  std::size_t device_bytes = 0;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (g > 0 && groups[g].device != groups[g - 1].device) {
      worker_bytes.clear();
      device_bytes = 0;
    }
    const core::GroupStatistics& part = assignments[g].statistics;
    const std::size_t worker = assignments[g].worker;
    worker_bytes.resize(std::max(worker_bytes.size(), worker + 1));
    if (part.workspace_bytes > worker_bytes[worker]) {
      device_bytes += part.workspace_bytes - std::exchange(worker_bytes[worker], part.workspace_bytes);
    }
    total.workspace_bytes = std::max({total.workspace_bytes, device_bytes, part.pooled_bytes});
    std::ranges::transform(total.stage_seconds, part.stage_seconds, total.stage_seconds.begin(), std::plus{});
  }
  return total;
}

}  // namespace

Dispatcher::Dispatcher(std::vector<std::unique_ptr<core::Device>> devices) : devices_(std::move(devices)) {
  for (const auto& device : devices_) pools_.emplace_back(*device);
}

core::GroupStatistics Dispatcher::run(std::span<const Group> groups, const core::Settings& settings) {
  if (groups.empty()) return {};
  std::vector<Assignment> assignments;
  assignments.reserve(groups.size());
  for (const Group& group : groups) assignments.push_back({.tasks = group.tasks, .settings = &settings});
  const auto pool_of = [&](std::size_t g) -> WorkerPool& { return pools_[groups[g].device]; };

  // Waking a thread takes as long as solving a small batch, so the caller runs the first group itself.
  const bool borrowed = pool_of(0).try_borrow(assignments[0]);
  const std::size_t first_posted = borrowed ? 1 : 0;
  for (std::size_t g = first_posted; g < groups.size(); ++g) pool_of(g).post(assignments[g]);
  if (borrowed) pool_of(0).run_borrowed(assignments[0]);
  for (std::size_t g = first_posted; g < groups.size(); ++g) pool_of(g).wait(assignments[g]);
  return summarise(groups, assignments);
}

}  // namespace batcheig::dispatch
