// Which tasks run together, and where. No threads and no clock: the same tasks always get the same schedule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/device.hpp"
#include "core/task.hpp"

namespace batcheig::dispatch {

using Devices = std::span<const std::unique_ptr<core::Device>>;

/// Tasks that one worker solves together, largest first.
struct Group {
  std::span<core::Task> tasks;
  std::size_t device = 0;  ///< An index into the devices.
};

/// Keeps its buffers from one batch to the next, so that a warm call allocates nothing here.
class Scheduler {
 public:
  /// Reorders the tasks and cuts them into groups, device by device. A task with an array or a factor on a GPU goes
  /// to that GPU, and the others even out the load. Tasks that share B become neighbours.
  /// The groups point into `tasks`, and last until the next call.
  /// Throws InvalidProblem if an array is on none of the devices, or if a task is too large for its device.
  std::span<const Group> plan(std::vector<core::Task>& tasks, Devices devices, const core::Settings& settings);

 private:
  void gather_shared_b(std::vector<core::Task>& tasks);
  void sort_largest_first(std::vector<core::Task>& tasks);
  void place(std::span<const core::Task> tasks, Devices devices);
  void reorder_by_key(std::vector<core::Task>& tasks, std::size_t key_count);
  void cut(std::span<core::Task> share, Devices devices, std::size_t device, const core::Settings& settings);

  std::vector<std::uint32_t> keys_;         ///< One for each task.
  std::vector<std::size_t> ends_;           ///< After reorder_by_key, where the tasks of each key end.
  std::vector<double> loads_;               ///< One for each device.
  std::vector<std::uint32_t> first_users_;  ///< From a B to the first task that has it.
  std::vector<core::Task> reordered_;
  std::vector<Group> groups_;
};

}  // namespace batcheig::dispatch
