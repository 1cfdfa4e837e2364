// Work stealing: a device that has run out of work takes some from the busiest.
#include <algorithm>
#include <cmath>

#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {
namespace {

/// How many steps of `each` start before `seconds` have passed, up to `most`.
std::size_t steps_within(double seconds, double each, std::size_t most) {
  if (seconds <= 0) return 0;
  return seconds >= each * static_cast<double>(most) ? most : static_cast<std::size_t>(std::ceil(seconds / each));
}

}  // namespace

bool Scheduler::can_take(std::size_t device, const core::Stack& stack, const Call& call) const {
  const core::Location home = home_of_arrays(stack);
  for (std::size_t other = 0; other < devices_.size(); ++other) {
    if (queues_[other].lost && (other == device || devices_[other].location() == home)) return false;
  }
  return devices_.reaches(device, stack, call.distribution.may_move) && devices_.fits(device, stack, call.settings);
}

double Scheduler::seconds_of(core::StackSpan problems, const Call& call, std::size_t device) const {
  if (devices_.sharers() == 1) return 0;
  double seconds = 0;
  for (const core::Stack& stack : problems) seconds += stack.count * devices_[device].cost(stack, call.settings).each;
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

/// How many of a share's problems a worker may take. Where devices share the work, most stay in the queue, for
/// whichever device turns out faster than the cost model says. A group is still large enough for the workers to hide
/// each other's latency.
std::size_t Scheduler::most_at_once(const Share& share, std::size_t device) const {
  if (devices_.sharers() == 1 || device == devices_.cpu()) return share.problems.size();
  const bool may_leave = share.call->distribution.may_move || home_of_arrays(share.problems.back()) == core::on_host;
  if (!may_leave) return share.problems.size();

  const auto cost = [&](const core::Stack& stack) { return devices_[device].cost(stack, share.call->settings); };
  const auto workers = static_cast<double>(queues_[device].workers.size());
  double seconds = std::max(share.seconds / (4 * workers), cost(share.problems.front()).latency / 2);
  std::size_t size = 0;
  for (const core::Stack& stack : share.problems) {
    const double each = cost(stack).each;
    size += steps_within(seconds, each, stack.count);
    seconds -= stack.count * each;
    if (seconds <= 0) break;
  }
  return std::max<std::size_t>(size, 1);
}

/// Takes from the back of the busiest device's queue for as long as that lets the two of them finish sooner.
void Scheduler::steal_work(std::size_t thief) {
  std::size_t victim = thief;
  double victim_finish = 0;
  for (std::size_t device = 0; device < devices_.sharers(); ++device) {
    const std::vector<Share>& waiting = queues_[device].waiting;
    if (waiting.empty() || !can_take(thief, waiting.back().problems.back(), *waiting.back().call)) continue;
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
  if (idle_worker(victim, no_worker) == nullptr) {
    victim_finish += devices_[victim].cost(share.problems.front(), settings).latency;
  }
  Share stolen = share;
  stolen.seconds = 0;
  stolen.total = 0;
  for (std::size_t k = share.problems.stack_count(); k-- > 0;) {
    const core::Stack stack = share.problems.stack(k);
    if (!can_take(thief, stack, *share.call)) break;
    const core::Cost here = devices_[thief].cost(stack, settings);
    const core::Cost there = devices_[victim].cost(stack, settings);
    const double gap = victim_finish + there.latency - (thief_start + stolen.seconds + here.latency + here.each);
    const std::size_t some = steps_within(gap, here.each + there.each, stack.count);
    stolen.total += some;
    stolen.seconds += static_cast<double>(some) * here.each;
    share.seconds -= static_cast<double>(some) * there.each;
    victim_finish -= static_cast<double>(some) * there.each;
    if (some < stack.count) break;
  }
  if (stolen.total == 0) return;

  stolen.problems = share.problems.take_back(stolen.total);
  queues_[thief].waiting.push_back(stolen);
  if (share.problems.empty()) queues_[victim].waiting.pop_back();
}

}  // namespace batcheig::dispatch
