// What the dispatcher asks of a backend.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "batcheig/types.hpp"
#include "core/factor.hpp"
#include "core/outcomes.hpp"
#include "core/settings.hpp"
#include "core/stack_span.hpp"

namespace batcheig::core {

struct GroupStatistics {
  std::array<double, stage_count> stage_seconds{};  ///< Filled if Settings::time_stages.
  std::size_t workspace_bytes = 0;                  ///< With that of the groups that were running on a GPU already.
};

/// The resources to solve one group of problems at a time. Any thread may use a worker, but only one at once.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Returns once every problem has its outcome and its outputs. The group is sorted by n, largest first.
  /// Throws std::bad_alloc if memory is short, after making any device outputs of a lone problem NaN, and another
  /// exception if the device fails. The inputs are intact in either case, so the group can be tried again.
  virtual GroupStatistics solve(StackSpan group, const Settings& settings, Outcomes& outcomes) = 0;
};

/// Whether a device could ever solve one problem of a stack.
struct Fit {
  std::int32_t largest_order = std::numeric_limits<std::int32_t>::max();
  std::size_t bytes_needed = 0;  ///< By the problem, in a group of its own.
  /// The workspace limit, or else all of the device's memory: what is free at the moment does not count.
  std::size_t bytes_available = std::numeric_limits<std::size_t>::max();
};

/// In seconds. A group is expected to take the latency of its first problem, plus `each` for every problem.
struct Cost {
  double latency = 0;  ///< The steps that must wait for each other. All problems go through them side by side.
  double each = 0;     ///< The device's time when it is fully occupied, with any copies that bring the arrays there.
};

struct GroupSize {
  std::size_t problems = 0;
  std::size_t bytes = 0;  ///< Of workspace, at most.
};

/// The point in a caller's stream from which its arrays may be used.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Any number of threads may wait. Throws if the work before it has failed.
  virtual void wait() = 0;
};

class StreamSolver;

/// One GPU, or the host's cores.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual Location location() const = 0;
  [[nodiscard]] virtual int worker_count() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() = 0;

  /// Null for a device without streams.
  [[nodiscard]] virtual StreamSolver* stream_solver() { return nullptr; }

  /// A problem that fits no device is refused before any work.
  [[nodiscard]] virtual Fit fit(const Stack& stack, const Settings& settings) const = 0;

  /// Of one problem of the stack.
  [[nodiscard]] virtual Cost cost(const Stack& stack, const Settings& settings) const = 0;

  /// How many of the `waiting` problems form the next group: at least one, and no more than fit in `most_bytes` of a
  /// GPU. `total` counts all the call's problems on this device. The answer depends on the arguments alone, so that
  /// results repeat.
  [[nodiscard]] virtual GroupSize next_group(StackSpan waiting, std::size_t total, std::size_t most_bytes,
                                             const Settings& settings) const = 0;

  /// Asked after a worker has failed: whether every later one would too.
  [[nodiscard]] virtual bool is_lost() noexcept { return false; }

  /// Frees what the device keeps for workers that are idle.
  virtual void release_workspace() {}
};

}  // namespace batcheig::core
