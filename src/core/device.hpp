// The seam between the dispatcher and the backends.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "batcheig/types.hpp"
#include "core/task.hpp"

namespace batcheig::core {

/// What all the tasks of one call have in common.
struct Settings {
  ScalarType scalar = ScalarType::float64;
  Tridiagonal tridiagonal = Tridiagonal::automatic;
  bool time_stages = false;
};

struct GroupStatistics {
  std::array<double, stage_count> stage_seconds{};  ///< Filled if Settings::time_stages.
  std::size_t workspace_bytes = 0;                  ///< Of the worker's own arena.
  std::size_t pooled_bytes = 0;  ///< Of arenas that the device's workers share: all in use as this group began.
};

/// The resources to solve one group at a time. Any thread may use a worker, but only one at once.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Returns once every task has its outcome and its outputs. The tasks are sorted by n, largest first.
  virtual GroupStatistics solve(std::span<Task> group, const Settings& settings) = 0;
};

/// One GPU, or the host's cores.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual Location location() const = 0;
  [[nodiscard]] virtual int worker_count() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() = 0;

  /// How many of the `waiting` tasks, sorted largest first, form the next group: at least one. `total` counts all
  /// the tasks of the call on this device. The answer depends on the arguments alone, so that results repeat.
  [[nodiscard]] virtual std::size_t next_group_size(std::span<const Task> waiting, std::size_t total,
                                                    const Settings& settings) const = 0;
};

}  // namespace batcheig::core
