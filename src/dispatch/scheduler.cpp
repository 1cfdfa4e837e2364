// The life of a problem: queued, cut into a group, and ended.
#include "dispatch/scheduler.hpp"

#include <algorithm>
#include <memory>
#include <new>

#include "core/nan_fill.hpp"

namespace batcheig::dispatch {
namespace {

/// The records that a call keeps room for beyond those it knows of, so that a failure can be recorded without memory.
constexpr std::size_t spare_outcomes = 64;

/// Ends a group before problems that share a B with the next one, unless that would halve it.
std::size_t without_splitting_a_shared_b(core::StackSpan waiting, std::size_t size) {
  if (size == waiting.size()) return size;
  core::StackSpan group = waiting.take_front(size);
  const core::Stack next = waiting.front().member(0);
  while (2 * group.size() > size) {
    const core::Stack last = group.back();
    if (!core::share_b(last, next)) return group.size();
    group.take_back(last.count);
  }
  return size;
}

/// A merged group's time is divided by the counts of problems.
void charge(Call& call, std::size_t device, const Result& result, double fraction) {
  call.loads[device].seconds += fraction * result.seconds;
  core::GroupStatistics& total = call.statistics;
  total.workspace_bytes = std::max(total.workspace_bytes, result.statistics.workspace_bytes);
  for (int stage = 0; stage < stage_count; ++stage) {
    total.stage_seconds[stage] += fraction * result.statistics.stage_seconds[stage];
  }
}

std::size_t count_workers(const DeviceSet& devices) {
  std::size_t workers = 0;
  for (std::size_t device = 0; device < devices.size(); ++device) workers += devices[device].worker_count();
  return workers;
}

}  // namespace

Scheduler::Scheduler(const DeviceSet& devices, bool coalesce)
    : devices_(devices), coalesce_(coalesce), assignments_(count_workers(devices)), queues_(devices.size()) {
  for (std::size_t device = 0, worker = 0; device < devices.size(); ++device) {
    queues_[device].workers = std::span(assignments_).subspan(worker, devices[device].worker_count());
    for (Assignment& assignment : queues_[device].workers) {
      assignment.worker = worker++;
      assignment.device = device;
      assignment.parts.reserve(1);
    }
  }
}

void Scheduler::add(Call& call) {
  // Whatever can throw comes first.
  call.problems = core::StackSpan(call.stacks).size();
  call.loads.resize(devices_.size());
  call.bytes_in_flight.assign(devices_.size(), 0);
  call.outcomes.clear();
  call.outcomes.reserve(call.stacks.size() + core::likely_most_outcomes(call.problems) + spare_outcomes);
  if (const std::size_t room = calls_.size() + 1; calls_.capacity() < room) {
    for (DeviceQueue& queue : queues_) queue.waiting.reserve(2 * room + worker_count());
    ended_.reserve(2 * room);
    calls_.reserve(2 * room);
  }

  call.progress.cancelled = false;
  call.progress.ended = 0;
  call.statistics = {};
  call.cause.clear();
  call.unfinished = call.problems;
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    call.loads[device] = {
        .backend = devices_[device].backend(), .device = devices_[device].location(), .lost = queues_[device].lost};
  }
  (call.stacks.empty() ? ended_ : calls_).push_back(&call);
  for (const auto& [problems, device, seconds] : call.distribution.portions) {
    const Share share{.call = &call, .problems = problems, .total = problems.size(), .seconds = seconds};
    queues_[device].lost ? leave_lost_device(share, device) : queues_[device].waiting.push_back(share);
  }
}

Assignment* Scheduler::next(std::size_t preferred) {
  for (std::size_t device = 0; devices_.sharers() > 1 && device < devices_.sharers(); ++device) {
    const DeviceQueue& queue = queues_[device];
    if (!queue.lost && queue.waiting.empty() && idle_worker(device, no_worker) != nullptr) steal_work(device);
  }
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    if (queues_[device].waiting.empty()) continue;
    Assignment* assignment = idle_worker(device, preferred);
    if (assignment == nullptr || !start_group(*assignment)) continue;
    assignment->outcomes.reset(assignment->parts.size() == 1 ? &assignment->call().progress : nullptr);
    return assignment;
  }
  return nullptr;
}

/// Without a preference it is always the first, so a repeated call meets workers whose buffers already fit it.
Assignment* Scheduler::idle_worker(std::size_t device, std::size_t preferred) {
  if (preferred != no_worker && assignments_[preferred].device == device && is_idle(preferred)) {
    return &assignments_[preferred];
  }
  const std::span workers = queues_[device].workers;
  const auto idle = std::ranges::find_if(workers, [&](const Assignment& one) { return is_idle(one.worker); });
  return idle == workers.end() ? nullptr : &*idle;
}

/// First come, first served, among the calls that have room for another group.
bool Scheduler::start_group(Assignment& assignment) {
  const std::size_t device = assignment.device;
  std::vector<Share>& waiting = queues_[device].waiting;
  for (auto share = waiting.begin(); share != waiting.end(); ++share) {
    const core::GroupSize group = group_size(*share, device);
    std::size_t& in_flight = share->call->bytes_in_flight[device];
    if (in_flight > 0 && in_flight + group.bytes > share->call->distribution.allowance) continue;
    in_flight += assignment.bytes = group.bytes;

    Share& part = assignment.parts.emplace_back(*share);
    if (group.problems == share->problems.size()) {
      waiting.erase(share);
      if (coalesce_) merge_waiting(assignment);
    } else {
      part.problems = share->problems.take_front(group.problems);
      part.seconds = seconds_of(part.problems, *part.call, device);
      share->seconds -= part.seconds;
    }
    return true;
  }
  return false;
}

core::GroupSize Scheduler::group_size(const Share& share, std::size_t device) const {
  const Call& call = *share.call;
  const core::StackSpan offered = share.problems.first(std::min(share.largest_group, most_at_once(share, device)));
  core::GroupSize group = devices_[device].next_group(offered, share.total, call.distribution.allowance, call.settings);
  group.problems = without_splitting_a_shared_b(share.problems, group.problems);
  return group;
}

void Scheduler::finish(Assignment& assignment, const Result& result) {
  if (result.kind == Result::Kind::solved && !make_room_for_outcomes(assignment)) {
    return finish(assignment, {.kind = Result::Kind::out_of_memory});
  }
  const std::size_t device = assignment.device;
  const bool merged = assignment.parts.size() > 1;
  const auto size = static_cast<double>(assignment.group().size());
  const std::size_t counted = merged ? 0 : assignment.outcomes.problems();
  assignment.call().bytes_in_flight[device] -= assignment.bytes;
  if (result.kind == Result::Kind::device_lost) mark_lost(devices_[device].location(), result.cause);

  if (result.kind == Result::Kind::solved) {
    for (const core::Outcome& outcome : assignment.outcomes.records()) {
      record(assignment.parts[outcome.caller], device, outcome);
    }
  } else {
    assignment.call().progress.ended -= counted;
  }
  for (const Share& part : assignment.parts) {
    charge(*part.call, device, result, static_cast<double>(part.problems.size()) / size);
    if (result.kind == Result::Kind::solved) {
      end(part, part.problems.size() - counted);
    } else {
      recover(part, device, result, merged);
    }
  }
  assignment.parts.clear();
  assignment.outcomes.reset(nullptr);
}

bool Scheduler::make_room_for_outcomes(const Assignment& assignment) try {
  for (const Share& part : assignment.parts) {
    std::vector<core::Outcome>& outcomes = part.call->outcomes;
    const std::size_t most_new = std::min(assignment.outcomes.records().size(), part.problems.size());
    const std::size_t needed = outcomes.size() + most_new + spare_outcomes;
    if (needed > outcomes.capacity()) outcomes.reserve(std::max(needed, 2 * outcomes.size()));
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void Scheduler::cancel(Call& call) {
  call.progress.cancelled = true;
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    std::erase_if(queues_[device].waiting, [&](const Share& share) {
      if (share.call == &call) fail(share, device, Status::cancelled);
      return share.call == &call;
    });
  }
}

void Scheduler::abandon() {
  for (Call* call : calls_) call->progress.cancelled = true;
  for (Assignment& assignment : assignments_) {
    if (is_idle(assignment.worker)) continue;
    // A thread that is gone may have been writing to them.
    std::construct_at(&assignment.outcomes);
    finish(assignment, {.kind = Result::Kind::failed});
  }
  while (!calls_.empty()) cancel(*calls_.back());
  // The problems that those threads had ended are counted twice by now.
  for (Call* call : ended_) call->progress.ended = call->problems;
}

void Scheduler::record(const Share& share, std::size_t device, core::Outcome outcome) {
  DeviceLoad& load = share.call->loads[device];
  load.problems += outcome.report.status == Status::cancelled ? 0 : outcome.count;
  outcome.caller = 0;
  outcome.report.backend = load.backend;
  outcome.report.device = load.device;
  outcome.report.rerouted = share.rerouted;
  core::append(share.call->outcomes, outcome);
}

/// The outputs of a cancelled problem are left alone: filling them could take longer than the rest of the call.
void Scheduler::fail(const Share& share, std::size_t device, Status status) {
  for (const core::Stack& stack : share.problems) {
    record(share, device, core::outcome_of(stack, {.status = status}));
    if (status != Status::cancelled) core::fill_host_outputs_with_nan(stack, share.call->settings.scalar);
  }
  end(share, share.problems.size());
}

/// `uncounted` of its problems have not been added to the call's progress by their worker.
void Scheduler::end(const Share& share, std::size_t uncounted) {
  Call& call = *share.call;
  call.progress.ended += uncounted;
  call.unfinished -= share.problems.size();
  if (call.unfinished > 0) return;
  std::erase(calls_, &call);
  ended_.push_back(&call);
}

Call* Scheduler::take_ended() {
  if (ended_.empty()) return nullptr;
  Call* call = ended_.back();
  ended_.pop_back();
  return call;
}

}  // namespace batcheig::dispatch
