// Where each task of a call is meant to run. No threads and no clock: the same tasks always get the same plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "dispatch/call.hpp"
#include "dispatch/device_set.hpp"
#include "dispatch/sorter.hpp"

namespace batcheig::dispatch {

/// Keeps its buffers from one batch to the next, so that a warm call allocates nothing here.
class Planner {
 public:
  /// Reorders the call's tasks and makes its plan. A task with an array or a factor on a device goes to that device,
  /// and the others even out the load. Throws InvalidProblem if no device can take a task.
  void plan(Call& call, const DeviceSet& device_set);

 private:
  void share_out(Call& call, const DeviceSet& device_set);
  [[nodiscard]] std::size_t soonest(const core::Task& task, const core::Settings& settings,
                                    const DeviceSet& device_set) const;

  Sorter sorter_;
  std::vector<std::uint32_t> devices_;  ///< One for each task.
  std::vector<double> finishes_;        ///< One for each device; zero until it has a task.
};

/// What a planned call is expected to take on idle devices.
struct Forecast {
  double seconds = 0;
  std::size_t workspace_bytes = 0;
};
Forecast forecast(const Call& call, const DeviceSet& device_set);

}  // namespace batcheig::dispatch
