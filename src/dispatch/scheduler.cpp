// The life of a task: queued, cut into a group, and ended.
#include "dispatch/scheduler.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/failure.hpp"

namespace batcheig::dispatch {
namespace {

/// Moves the end of a group back to the start of the run of one B that it would part, unless that would halve it.
std::size_t without_parting_a_run(std::span<const core::Task> waiting, std::size_t size) {
  if (size == waiting.size()) return size;
  for (std::size_t end = size; 2 * end > size; --end) {
    if (!core::share_b(waiting[end - 1], waiting[end])) return end;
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

}  // namespace

Scheduler::Scheduler(const DeviceSet& device_set, bool coalesce)
    : device_set_(device_set), coalesce_(coalesce), queues_(device_set.size()) {
  for (std::size_t device = 0; device < device_set.size(); ++device) {
    for (int k = 0; k < device_set[device].worker_count(); ++k) {
      assignments_.push_back({.worker = assignments_.size(), .device = device, .parts = {}, .merged = {}});
      assignments_.back().parts.reserve(1);
    }
  }
  std::span<Assignment> rest = assignments_;
  for (std::size_t device = 0; device < device_set.size(); ++device) {
    queues_[device].workers = rest.first(device_set[device].worker_count());
    rest = rest.subspan(queues_[device].workers.size());
  }
}

void Scheduler::add(Call& call) {
  // Whatever can throw comes first.
  call.loads.assign(device_set_.size(), {});
  if (const std::size_t room = calls_.size() + 1; calls_.capacity() < room) {
    for (DeviceQueue& queue : queues_) queue.waiting.reserve(2 * room + worker_count());
    ended_.reserve(2 * room);
    calls_.reserve(2 * room);
  }

  call.progress.cancelled = false;
  call.progress.ended = 0;
  call.settings.progress = &call.progress;
  call.statistics = {};
  call.unfinished = call.tasks.size();
  for (std::size_t device = 0; device < device_set_.size(); ++device) call.loads[device].lost = queues_[device].lost;
  (call.tasks.empty() ? ended_ : calls_).push_back(&call);
  for (const auto& [tasks, device, seconds] : call.plan.placements) {
    const Share share{.call = &call, .tasks = tasks, .total = tasks.size(), .seconds = seconds};
    queues_[device].lost ? reroute(share, device) : queues_[device].waiting.push_back(share);
  }
}

Assignment* Scheduler::next(std::size_t preferred) {
  for (std::size_t device = 0; device_set_.sharers() > 1 && device < device_set_.sharers(); ++device) {
    const DeviceQueue& queue = queues_[device];
    if (!queue.lost && queue.waiting.empty() && idle_worker(device, no_worker) != nullptr) take_over_work(device);
  }
  for (std::size_t device = 0; device < device_set_.size(); ++device) {
    if (queues_[device].waiting.empty()) continue;
    Assignment* assignment = idle_worker(device, preferred);
    if (assignment != nullptr && start_group(*assignment)) return assignment;
  }
  return nullptr;
}

/// Otherwise always the first: then a repeated call meets the same workers again, whose buffers already fit it.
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
    const core::GroupSize group = cut(*share, device);
    std::size_t& in_flight = share->call->loads[device].bytes_in_flight;
    if (in_flight > 0 && in_flight + group.bytes > share->call->plan.allowance) continue;
    in_flight += assignment.bytes = group.bytes;

    Share& part = assignment.parts.emplace_back(*share);
    if (group.size == share->tasks.size()) {
      waiting.erase(share);
      if (coalesce_) merge_waiting(assignment);
    } else {
      part.tasks = share->tasks.first(group.size);
      part.seconds = seconds_of(part.tasks, *part.call, device);
      share->tasks = share->tasks.subspan(group.size);
      share->seconds -= part.seconds;
    }
    return true;
  }
  return false;
}

core::GroupSize Scheduler::cut(const Share& share, std::size_t device) const {
  const Call& call = *share.call;
  const std::span offered = share.tasks.first(std::min(share.largest_group, helping(share, device)));
  core::GroupSize group = device_set_[device].next_group(offered, share.total, call.plan.allowance, call.settings);
  group.size = without_parting_a_run(share.tasks, group.size);
  return group;
}

void Scheduler::finish(Assignment& assignment, const Result& result) {
  const std::size_t device = assignment.device;
  const bool merged = assignment.parts.size() > 1;
  const auto size = static_cast<double>(assignment.tasks().size());
  assignment.call().loads[device].bytes_in_flight -= assignment.bytes;
  if (result.kind == Result::Kind::device_lost) set_aside(device_set_[device].location());
  if (result.kind == Result::Kind::solved && merged) unmerge(assignment);

  for (const Share& part : assignment.parts) {
    charge(*part.call, device, result, static_cast<double>(part.tasks.size()) / size);
    result.kind == Result::Kind::solved ? end(part, device) : recover(part, device, result.kind, merged);
  }
  assignment.parts.clear();
}

void Scheduler::recover(Share share, std::size_t device, Result::Kind kind, bool was_merged) {
  if (share.call->progress.cancelled) return fail(share, device, Status::cancelled);
  if (queues_[device].lost) return reroute(share, device);

  const auto try_again_in_groups_of = [&](std::size_t size) {
    share.largest_group = size;
    queues_[device].waiting.insert(queues_[device].waiting.begin(), share);
  };
  // The fault may be that of another call.
  if (was_merged) return try_again_in_groups_of(share.tasks.size());
  if (kind == Result::Kind::out_of_memory) {
    if (share.tasks.size() == 1) return fail(share, device, Status::out_of_memory);
    return try_again_in_groups_of((share.tasks.size() + 1) / 2);
  }
  if (std::exchange(share.has_failed, true)) return fail(share, device, Status::device_failure);
  try_again_in_groups_of(share.tasks.size());
}

void Scheduler::cancel(Call& call) {
  call.progress.cancelled = true;
  for (std::size_t device = 0; device < device_set_.size(); ++device) {
    std::erase_if(queues_[device].waiting, [&](const Share& share) {
      if (share.call == &call) fail(share, device, Status::cancelled);
      return share.call == &call;
    });
  }
}

void Scheduler::abandon() {
  for (Call* call : calls_) call->progress.cancelled = true;
  for (Assignment& assignment : assignments_) {
    if (!is_idle(assignment.worker)) finish(assignment, {.kind = Result::Kind::failed});
  }
  while (!calls_.empty()) cancel(*calls_.back());
}

/// The outputs of a task that was cancelled are left alone: to fill them could take longer than the rest of the call.
void Scheduler::fail(const Share& share, std::size_t device, Status status) {
  for (core::Task& task : share.tasks) {
    task.outcome = {.status = status};
    if (status != Status::cancelled) core::fill_host_outputs_with_nan(task, share.call->settings.scalar);
  }
  end(share, device);
}

void Scheduler::end(const Share& share, std::size_t device) {
  Call& call = *share.call;
  std::size_t uncounted = 0;
  for (core::Task& task : share.tasks) {
    uncounted += task.route.counted ? 0 : 1;
    task.route = {.device = static_cast<std::int16_t>(device), .rerouted = share.rerouted, .counted = true};
  }
  call.progress.ended += uncounted;
  call.unfinished -= share.tasks.size();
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
