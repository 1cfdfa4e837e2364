// Work that changes devices: an idle one takes it over, and a lost one's goes to the others.
#include <algorithm>
#include <limits>
#include <utility>

#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {

bool Scheduler::can_take(std::size_t device, const core::Task& task, const Call& call) const {
  const core::Location home = home_of_arrays(task);
  for (std::size_t other = 0; other < device_set_.size(); ++other) {
    if (queues_[other].lost && (other == device || device_set_[other].location() == home)) return false;
  }
  return device_set_.reaches(device, task, call.plan.may_move) && device_set_.fits(device, task, call.settings);
}

double Scheduler::seconds_of(std::span<const core::Task> tasks, const Call& call, std::size_t device) const {
  if (device_set_.sharers() == 1) return 0;
  double seconds = 0;
  for (const core::Task& task : tasks) seconds += device_set_[device].cost(task, call.settings).own;
  return seconds;
}

/// With no clock, a running group counts in full.
double Scheduler::backlog(std::size_t device) const {
  double seconds = 0;
  for (const Share& share : queues_[device].waiting) seconds += share.seconds;
  for (const Assignment& assignment : queues_[device].workers) {
    for (const Share& part : assignment.parts) seconds += part.seconds;
  }
  return seconds;
}

/// How many of a share's tasks a worker may take at once. Where devices share the work, it leaves most of them
/// waiting, for whichever device turns out to be faster than the cost model thinks; but it takes so many that the
/// workers together hide each other's latency.
std::size_t Scheduler::helping(const Share& share, std::size_t device) const {
  const bool may_leave = share.call->plan.may_move || home_of_arrays(share.tasks.back()) == core::on_host;
  if (device_set_.sharers() == 1 || device == device_set_.cpu() || !may_leave) return share.tasks.size();
  const auto cost = [&](std::size_t k) { return device_set_[device].cost(share.tasks[k], share.call->settings); };
  const auto workers = static_cast<double>(queues_[device].workers.size());
  double room = std::max(share.seconds / (4 * workers), cost(0).latency / 2);
  std::size_t size = 0;
  while (size < share.tasks.size() && room > 0) room -= cost(size++).own;
  return size;
}

/// Takes from the back of the busiest device's queue for as long as that lets the two of them finish sooner.
void Scheduler::take_over_work(std::size_t thief) {
  std::size_t victim = thief;
  double victim_finish = 0;
  for (std::size_t device = 0; device < device_set_.sharers(); ++device) {
    const std::vector<Share>& waiting = queues_[device].waiting;
    if (waiting.empty() || !can_take(thief, waiting.back().tasks.back(), *waiting.back().call)) continue;
    if (const double seconds = backlog(device); seconds > victim_finish) {
      victim = device;
      victim_finish = seconds;
    }
  }
  if (victim == thief) return;

  Share& share = queues_[victim].waiting.back();
  const core::Settings& settings = share.call->settings;
  const double thief_start = backlog(thief) + hand_over_seconds;
  // Work that has to wait for a worker also waits for the latency of a group that is running.
  if (idle_worker(victim, no_worker) == nullptr)
    victim_finish += device_set_[victim].cost(share.tasks[0], settings).latency;
  Share taken = share;
  taken.seconds = 0;
  std::size_t left = share.tasks.size();
  for (; left > 0 && can_take(thief, share.tasks[left - 1], *share.call); --left) {
    const core::Cost here = device_set_[thief].cost(share.tasks[left - 1], settings);
    const core::Cost there = device_set_[victim].cost(share.tasks[left - 1], settings);
    if (thief_start + taken.seconds + here.latency + here.own >= victim_finish + there.latency) break;
    taken.seconds += here.own;
    share.seconds -= there.own;
    victim_finish -= there.own;
  }
  if (left == share.tasks.size()) return;

  taken.tasks = share.tasks.subspan(left);
  taken.total = taken.tasks.size();
  queues_[thief].waiting.push_back(taken);
  share.tasks = share.tasks.first(left);
  if (left == 0) queues_[victim].waiting.pop_back();
}

/// Each device in turn takes what it can, and the CPU last. Taking over evens out the rest.
void Scheduler::reroute(Share share, std::size_t from) {
  for (std::size_t device = 0; device < device_set_.size(); ++device) {
    const auto others = std::stable_partition(share.tasks.begin(), share.tasks.end(), [&](const core::Task& task) {
      return can_take(device, task, *share.call);
    });
    const std::span taken(share.tasks.begin(), others);
    if (taken.empty()) continue;
    queues_[device].waiting.push_back({.call = share.call,
                                       .tasks = taken,
                                       .total = taken.size(),
                                       .seconds = seconds_of(taken, *share.call, device),
                                       .rerouted = true});
    share.tasks = share.tasks.subspan(taken.size());
  }
  if (!share.tasks.empty()) fail(share, from, Status::device_failure);
}

/// A GPU that is listed twice is lost twice.
void Scheduler::set_aside(core::Location lost) {
  for (std::size_t device = 0; device < device_set_.size(); ++device) {
    if (device_set_[device].location() != lost) continue;
    queues_[device].lost = true;
    for (Call* call : calls_) call->loads[device].lost = true;
  }
  for (std::size_t device = 0; device < device_set_.size(); ++device) {
    if (!queues_[device].lost) continue;
    for (const Share& share : queues_[device].waiting) reroute(share, device);
    queues_[device].waiting.clear();
  }
}

}  // namespace batcheig::dispatch
