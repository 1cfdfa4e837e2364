// The scheduler, as a state machine: events in, assignments out. It has no threads and no clock, so a simulation can
// drive it as well as the dispatcher does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "dispatch/call.hpp"
#include "dispatch/device_set.hpp"

namespace batcheig::dispatch {

/// Consecutive problems of one call, largest first, that wait for a device or run on it.
struct Share {
  static constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

  Call* call = nullptr;
  core::StackSpan problems;
  std::size_t total = 0;                 ///< Its problems before any group was cut from it.
  double seconds = 0;                    ///< As in Portion.
  std::size_t largest_group = any_size;  ///< Halved by each failed allocation.
  bool has_failed = false;               ///< On a device that is not lost.
  bool rerouted = false;
};

/// The group that a worker is to solve: the front of one share, or several whole ones that were merged.
struct Assignment {
  std::size_t worker = 0;  ///< Counted through all devices.
  std::size_t device = 0;
  std::vector<Share> parts;         ///< None while the worker is idle.
  std::vector<core::Stack> merged;  ///< The stacks of several parts. Stack::caller names the part.
  std::size_t bytes = 0;
  core::Outcomes outcomes;

  [[nodiscard]] Call& call() const { return *parts.front().call; }
  [[nodiscard]] core::StackSpan group() const { return parts.size() > 1 ? core::StackSpan(merged) : parts[0].problems; }
};

/// How a worker fared with a group.
struct Result {
  enum class Kind : std::uint8_t { solved, out_of_memory, failed, device_lost, no_thread };

  Kind kind = Kind::solved;
  core::GroupStatistics statistics{};
  double seconds = 0;
  std::string cause{};
};

/// Every problem that is added ends exactly once: solved, cancelled, or failed with nowhere left to go.
class Scheduler {
 public:
  static constexpr std::size_t no_worker = std::numeric_limits<std::size_t>::max();

  Scheduler(const DeviceSet& devices, bool coalesce);

  [[nodiscard]] std::size_t worker_count() const { return assignments_.size(); }
  [[nodiscard]] bool is_idle(std::size_t worker) const { return assignments_[worker].parts.empty(); }

  /// The calls that have not ended.
  [[nodiscard]] std::span<Call* const> calls() const { return calls_; }

  /// The call must have been distributed.
  void add(Call& call);

  /// Gives work to an idle worker, the `preferred` one if it will do. Null once there is none to give.
  Assignment* next(std::size_t preferred = no_worker);

  void finish(Assignment& assignment, const Result& result);

  /// Ends the call's waiting problems.
  void cancel(Call& call);

  /// Ends every problem as cancelled, for a process that has lost its threads in a fork.
  void abandon();

  /// Each call once, after it has ended; then null.
  Call* take_ended();

 private:
  struct DeviceQueue {
    std::vector<Share> waiting;
    std::span<Assignment> workers;
    bool lost = false;
    std::string cause;  ///< Of the loss.
  };

  // scheduler.cpp
  [[nodiscard]] Assignment* idle_worker(std::size_t device, std::size_t preferred);
  bool start_group(Assignment& assignment);
  [[nodiscard]] core::GroupSize group_size(const Share& share, std::size_t device) const;
  static bool make_room_for_outcomes(const Assignment& assignment);
  static void record(const Share& share, std::size_t device, core::Outcome outcome);
  void fail(const Share& share, std::size_t device, Status status);
  void end(const Share& share, std::size_t uncounted);

  // coalescing.cpp
  void merge_waiting(Assignment& assignment);

  // balancing.cpp
  [[nodiscard]] bool can_take(std::size_t device, const core::Stack& stack, const Call& call) const;
  [[nodiscard]] double seconds_of(core::StackSpan problems, const Call& call, std::size_t device) const;
  [[nodiscard]] double backlog(std::size_t device) const;
  [[nodiscard]] std::size_t most_at_once(const Share& share, std::size_t device) const;
  void steal_work(std::size_t thief);

  // recovery.cpp
  void recover(Share share, std::size_t device, const Result& result, bool was_merged);
  void give_up(const Share& share, std::size_t device, Status status);
  void reroute(Share share, std::size_t from, std::size_t first_candidate, Status otherwise);
  void leave_lost_device(const Share& share, std::size_t device);
  void mark_lost(core::Location gpu, const std::string& cause);

  const DeviceSet& devices_;
  bool coalesce_;
  std::vector<Assignment> assignments_;  ///< One for each worker.
  std::vector<DeviceQueue> queues_;      ///< One for each device.
  std::vector<Call*> calls_;
  std::vector<Call*> ended_;
  std::vector<core::Stack> trial_;  ///< The group that a merge would give.
};

}  // namespace batcheig::dispatch
