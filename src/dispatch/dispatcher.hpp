// Runs batches on a set of devices.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "dispatch/schedule.hpp"
#include "dispatch/worker_pool.hpp"

namespace batcheig::dispatch {

class Dispatcher {
 public:
  /// Needs at least one device.
  explicit Dispatcher(std::vector<std::unique_ptr<core::Device>> devices);

  [[nodiscard]] Devices devices() const { return devices_; }

  /// Returns once every task has its outcome, with the sum of the stage times and the most workspace on one device.
  /// The groups of a device must be adjacent. Any number of threads may call at once.
  core::GroupStatistics run(std::span<const Group> groups, const core::Settings& settings);

 private:
  std::vector<std::unique_ptr<core::Device>> devices_;
  std::deque<WorkerPool> pools_;  ///< One for each device.
};

}  // namespace batcheig::dispatch
