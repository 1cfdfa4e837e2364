// One batch on its way through the dispatcher.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "core/task.hpp"

namespace batcheig::dispatch {

/// The tasks that a plan gives to one device, largest first.
struct Placement {
  std::span<core::Task> tasks;
  std::size_t device = 0;
  double seconds = 0;  ///< The sum of their own costs. Only known where several devices share the work.
};

struct Plan {
  std::vector<Placement> placements;
  bool may_move = false;      ///< Whether tasks may leave the GPU that holds their arrays.
  std::size_t allowance = 0;  ///< The workspace that the call's groups may hold at once on a device.
};

/// What one device has done for a call.
struct Load {
  double seconds = 0;
  std::size_t bytes_in_flight = 0;
  bool lost = false;
};

/// Its owner fills in the first part and keeps it in place until it has ended. It may then be used again.
struct Call {
  std::vector<core::Task> tasks;
  core::Settings settings;
  Plan plan;
  std::unique_ptr<core::Fence> fence;  ///< If there is one, no group starts before it has passed.

  core::Progress progress;
  std::size_t unfinished = 0;  ///< Tasks.
  core::GroupStatistics statistics;
  std::vector<Load> loads;  ///< One for each device.

  bool is_job = false;
  std::condition_variable ended;
};

}  // namespace batcheig::dispatch
