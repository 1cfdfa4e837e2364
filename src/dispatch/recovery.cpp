// What becomes of a group that a worker could not solve: it is tried again, goes to another device, or fails.
#include <algorithm>
#include <utility>

#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {
namespace {

void keep_first_cause(Call& call, const std::string& cause) {
  if (call.cause.empty()) call.cause = cause;
}

}  // namespace

void Scheduler::recover(Share share, std::size_t device, const Result& result, bool was_merged) {
  if (share.call->progress.cancelled) return fail(share, device, Status::cancelled);
  if (queues_[device].lost) return leave_lost_device(share, device);

  const std::size_t size = share.problems.size();
  const auto try_again_in_groups_of = [&](std::size_t most) {
    share.largest_group = most;
    queues_[device].waiting.insert(queues_[device].waiting.begin(), share);
  };
  // The fault may be that of another call.
  if (was_merged) return try_again_in_groups_of(size);
  if (result.kind == Result::Kind::out_of_memory && size > 1) return try_again_in_groups_of((size + 1) / 2);
  if (result.kind == Result::Kind::failed && !std::exchange(share.has_failed, true))
    return try_again_in_groups_of(size);

  keep_first_cause(*share.call, result.cause);
  if (result.kind == Result::Kind::no_thread) return fail(share, device, Status::out_of_memory);
  give_up(share, device, result.kind == Result::Kind::failed ? Status::device_failure : Status::out_of_memory);
}

/// With the automatic backend, the CPU solves what it can of a share that a GPU cannot.
void Scheduler::give_up(const Share& share, std::size_t device, Status status) {
  const std::size_t cpu = devices_.cpu();
  if (!devices_.cpu_competes() || device == cpu) return fail(share, device, status);
  reroute(share, device, cpu, status);

  // The call's other problems of that order would each meet the same failure, one at a time.
  const int n = share.problems.front().n;
  std::erase_if(queues_[device].waiting, [&](const Share& other) {
    const auto follows = [&](const core::Stack& stack) { return stack.n == n && can_take(cpu, stack, *other.call); };
    if (other.call != share.call || !std::ranges::all_of(other.problems, follows)) return false;
    reroute(other, device, cpu, status);
    return true;
  });
}

/// Each stack goes to the first device that can take it, and the CPU is the last. Stealing evens out the rest.
void Scheduler::reroute(Share share, std::size_t from, std::size_t first_candidate, Status otherwise) {
  const auto destination = [&](const core::Stack& stack) {
    std::size_t device = first_candidate;
    while (device < devices_.size() && !can_take(device, stack, *share.call)) ++device;
    return device;
  };
  while (!share.problems.empty()) {
    const std::size_t device = destination(share.problems.front());
    std::size_t together = 0;
    for (const core::Stack& stack : share.problems) {
      if (destination(stack) != device) break;
      together += stack.count;
    }
    Share moved{.call = share.call, .problems = share.problems.take_front(together), .total = together};
    if (device == devices_.size()) {
      fail(moved, from, otherwise);
    } else {
      moved.seconds = seconds_of(moved.problems, *share.call, device);
      moved.rerouted = true;
      queues_[device].waiting.push_back(moved);
    }
  }
}

void Scheduler::leave_lost_device(const Share& share, std::size_t device) {
  keep_first_cause(*share.call, queues_[device].cause);
  reroute(share, device, 0, Status::device_failure);
}

/// A GPU that is listed twice is lost twice.
void Scheduler::mark_lost(core::Location gpu, const std::string& cause) {
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    if (devices_[device].location() != gpu || std::exchange(queues_[device].lost, true)) continue;
    queues_[device].cause = cause;
    for (Call* call : calls_) call->loads[device].lost = true;
  }
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    if (!queues_[device].lost) continue;
    for (const Share& share : queues_[device].waiting) leave_lost_device(share, device);
    queues_[device].waiting.clear();
  }
}

}  // namespace batcheig::dispatch
