// The scheduler, as a state machine: events in, assignments out. It has no threads and no clock, so a simulation can
// drive it as well as the dispatcher does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "dispatch/call.hpp"
#include "dispatch/device_set.hpp"

namespace batcheig::dispatch {

/// Adjacent tasks of one call, largest first.
struct Share {
  static constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

  Call* call = nullptr;
  std::span<core::Task> tasks;
  std::size_t total = 0;                 ///< Its tasks before any group was cut from it.
  double seconds = 0;                    ///< As in Placement.
  std::size_t largest_group = any_size;  ///< Halved by each failed allocation.
  bool has_failed = false;               ///< On a device that is not lost.
  bool rerouted = false;
};

/// The group that a worker is to solve: the front of one share, or several whole ones that were merged.
struct Assignment {
  std::size_t worker = 0;  ///< Counted through all devices.
  std::size_t device = 0;
  std::vector<Share> parts;  ///< None while the worker is idle.
  std::vector<core::Task> merged;
  std::size_t bytes = 0;

  [[nodiscard]] Call& call() const { return *parts.front().call; }
  [[nodiscard]] std::span<core::Task> tasks() { return parts.size() > 1 ? merged : parts.front().tasks; }
};

struct Result {
  enum class Kind : std::uint8_t { solved, out_of_memory, failed, device_lost };

  Kind kind = Kind::solved;
  core::GroupStatistics statistics{};
  double seconds = 0;
};

/// Every task that is added ends exactly once: solved, cancelled, or failed with nowhere left to go.
class Scheduler {
 public:
  static constexpr std::size_t no_worker = std::numeric_limits<std::size_t>::max();

  Scheduler(const DeviceSet& device_set, bool coalesce);

  [[nodiscard]] std::size_t worker_count() const { return assignments_.size(); }
  [[nodiscard]] bool is_idle(std::size_t worker) const { return assignments_[worker].parts.empty(); }

  /// The calls that have not ended.
  [[nodiscard]] std::span<Call* const> calls() const { return calls_; }

  /// The call has a plan.
  void add(Call& call);

  /// Gives work to an idle worker, the `preferred` one if it will do. Null once there is none to give.
  Assignment* next(std::size_t preferred = no_worker);

  void finish(Assignment& assignment, const Result& result);

  /// Ends the call's waiting tasks.
  void cancel(Call& call);

  /// Ends every task as cancelled, for a process that has lost its threads in a fork.
  void abandon();

  /// Each call once, after it has ended; then null.
  Call* take_ended();

 private:
  struct DeviceQueue {
    std::vector<Share> waiting;
    std::span<Assignment> workers;
    bool lost = false;
  };

  // scheduler.cpp
  [[nodiscard]] Assignment* idle_worker(std::size_t device, std::size_t preferred);
  bool start_group(Assignment& assignment);
  [[nodiscard]] core::GroupSize cut(const Share& share, std::size_t device) const;
  void recover(Share share, std::size_t device, Result::Kind kind, bool was_merged);
  void fail(const Share& share, std::size_t device, Status status);
  void end(const Share& share, std::size_t device);

  // coalescing.cpp
  void merge_waiting(Assignment& assignment);
  static void unmerge(Assignment& assignment);

  // balancing.cpp
  [[nodiscard]] bool can_take(std::size_t device, const core::Task& task, const Call& call) const;
  [[nodiscard]] double seconds_of(std::span<const core::Task> tasks, const Call& call, std::size_t device) const;
  [[nodiscard]] double backlog(std::size_t device) const;
  [[nodiscard]] std::size_t helping(const Share& share, std::size_t device) const;
  void take_over_work(std::size_t thief);
  void reroute(Share share, std::size_t from);
  void set_aside(core::Location lost);

  const DeviceSet& device_set_;
  bool coalesce_;
  std::vector<Assignment> assignments_;  ///< One for each worker.
  std::vector<DeviceQueue> queues_;      ///< One for each device.
  std::vector<Call*> calls_;
  std::vector<Call*> ended_;
  std::vector<core::Task> trial_;  ///< The group that a merge would give.
};

}  // namespace batcheig::dispatch
