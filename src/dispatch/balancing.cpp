// Work that changes devices: an idle one takes it over, and a lost one's goes to the others.
#include <algorithm>
#include <limits>
#include <utility>

#include "dispatch/board.hpp"

namespace batcheig::dispatch {

bool Board::can_take(std::size_t device, const core::Task& task, const Call& call) const {
  const core::Location home = home_of_arrays(task);
  for (std::size_t other = 0; other < fleet_.size(); ++other) {
    if (stations_[other].lost && (other == device || fleet_[other].location() == home)) return false;
  }
  return fleet_.reaches(device, task, call.plan.may_move) && fleet_.fits(device, task, call.settings);
}

double Board::seconds_of(std::span<const core::Task> tasks, const Call& call, std::size_t device) const {
  if (fleet_.sharers() == 1) return 0;
  double seconds = 0;
  for (const core::Task& task : tasks) seconds += fleet_[device].cost(task, call.settings).own;
  return seconds;
}

/// With no clock, a running group counts in full.
double Board::backlog(std::size_t device) const {
  double seconds = 0;
  for (const Share& share : stations_[device].waiting) seconds += share.seconds;
  for (const Assignment& assignment : stations_[device].workers) {
    for (const Share& part : assignment.parts) seconds += part.seconds;
  }
  return seconds;
}

/// How many of a share's tasks a worker may take at once. Where devices share the work, it leaves most of them
/// waiting, for whichever device turns out to be faster than the cost model thinks; but it takes so many that the
/// workers together hide each other's lead.
std::size_t Board::helping(const Share& share, std::size_t device) const {
  const bool may_leave = share.call->plan.may_move || home_of_arrays(share.tasks.back()) == core::on_host;
  if (fleet_.sharers() == 1 || device == fleet_.cpu() || !may_leave) return share.tasks.size();
  const auto cost = [&](std::size_t k) { return fleet_[device].cost(share.tasks[k], share.call->settings); };
  const auto workers = static_cast<double>(stations_[device].workers.size());
  double room = std::max(share.seconds / (4 * workers), cost(0).lead / 2);
  std::size_t size = 0;
  while (size < share.tasks.size() && room > 0) room -= cost(size++).own;
  return size;
}

/// Takes from the back of the busiest device's queue for as long as that lets the two of them finish sooner.
void Board::take_over_work(std::size_t thief) {
  std::size_t victim = thief;
  double victim_finish = 0;
  for (std::size_t device = 0; device < fleet_.sharers(); ++device) {
    const std::vector<Share>& waiting = stations_[device].waiting;
    if (waiting.empty() || !can_take(thief, waiting.back().tasks.back(), *waiting.back().call)) continue;
    if (const double seconds = backlog(device); seconds > victim_finish) {
      victim = device;
      victim_finish = seconds;
    }
  }
  if (victim == thief) return;

  Share& share = stations_[victim].waiting.back();
  const core::Settings& settings = share.call->settings;
  const double thief_start = backlog(thief) + hand_over_seconds;
  // Work that has to wait for a worker also waits for the lead of a group that is running.
  if (idle_worker(victim, no_worker) == nullptr) victim_finish += fleet_[victim].cost(share.tasks[0], settings).lead;
  Share taken = share;
  taken.seconds = 0;
  std::size_t left = share.tasks.size();
  for (; left > 0 && can_take(thief, share.tasks[left - 1], *share.call); --left) {
    const core::Cost here = fleet_[thief].cost(share.tasks[left - 1], settings);
    const core::Cost there = fleet_[victim].cost(share.tasks[left - 1], settings);
    if (thief_start + taken.seconds + here.lead + here.own >= victim_finish + there.lead) break;
    taken.seconds += here.own;
    share.seconds -= there.own;
    victim_finish -= there.own;
  }
  if (left == share.tasks.size()) return;

  taken.tasks = share.tasks.subspan(left);
  taken.total = taken.tasks.size();
  stations_[thief].waiting.push_back(taken);
  share.tasks = share.tasks.first(left);
  if (left == 0) stations_[victim].waiting.pop_back();
}

/// Each device in turn takes what it can, and the CPU last. Taking over evens out the rest.
void Board::reroute(Share share, std::size_t from) {
  for (std::size_t device = 0; device < fleet_.size(); ++device) {
    const auto others = std::stable_partition(share.tasks.begin(), share.tasks.end(), [&](const core::Task& task) {
      return can_take(device, task, *share.call);
    });
    const std::span taken(share.tasks.begin(), others);
    if (taken.empty()) continue;
    stations_[device].waiting.push_back({.call = share.call,
                                         .tasks = taken,
                                         .total = taken.size(),
                                         .seconds = seconds_of(taken, *share.call, device),
                                         .rerouted = true});
    share.tasks = share.tasks.subspan(taken.size());
  }
  if (!share.tasks.empty()) fail(share, from, Status::device_failure);
}

/// A GPU that is listed twice is lost twice.
void Board::set_aside(core::Location lost) {
  for (std::size_t device = 0; device < fleet_.size(); ++device) {
    if (fleet_[device].location() != lost) continue;
    stations_[device].lost = true;
    for (Call* call : calls_) call->loads[device].lost = true;
  }
  for (std::size_t device = 0; device < fleet_.size(); ++device) {
    if (!stations_[device].lost) continue;
    for (const Share& share : stations_[device].waiting) reroute(share, device);
    stations_[device].waiting.clear();
  }
}

}  // namespace batcheig::dispatch
