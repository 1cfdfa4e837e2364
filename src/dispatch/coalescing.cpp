// Calls that are waiting for a GPU share its launches. Nothing ever waits for company, so a lone caller loses no time.
#include <algorithm>
#include <functional>
#include <iterator>
#include <tuple>

#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {
namespace {

/// A larger group has little overhead left to share.
constexpr std::size_t most_merged_tasks = 256;

/// One that has been through a fault stays alone, and one with a fence would hold up its company.
bool may_merge(const Share& share) {
  return share.largest_group == Share::any_size && share.call->fence == nullptr &&
         share.call->settings.goal != core::Goal::factors;
}

auto what_is_asked(const core::Settings& s) {
  return std::tie(s.scalar, s.tridiagonal, s.time_stages, s.goal, s.threads, s.type, s.cutoff, s.verify);
}

}  // namespace

void Scheduler::merge_waiting(Assignment& assignment) {
  const core::Device& device = device_set_[assignment.device];
  if (device.backend() != Backend::cuda || !may_merge(assignment.parts.front())) return;

  const Call& first = assignment.call();
  std::size_t allowance = first.plan.allowance;
  std::erase_if(queues_[assignment.device].waiting, [&](const Share& share) {
    const std::span<const core::Task> so_far = assignment.tasks();
    if (so_far.size() + share.tasks.size() > most_merged_tasks || !may_merge(share) || share.call == &first ||
        what_is_asked(share.call->settings) != what_is_asked(first.settings)) {
      return false;
    }
    // Meanwhile each task's device names its part.
    for (core::Task& task : share.tasks) task.route.device = static_cast<std::int16_t>(assignment.parts.size());
    if (assignment.parts.size() == 1) {
      for (core::Task& task : assignment.parts.front().tasks) task.route.device = 0;
    }
    trial_.clear();
    std::ranges::merge(so_far, share.tasks, std::back_inserter(trial_), std::greater{}, &core::Task::n, &core::Task::n);
    const std::size_t together = allowance + share.call->plan.allowance;
    if (device.next_group(trial_, trial_.size(), together, first.settings).size < trial_.size()) return false;

    allowance = together;
    assignment.merged.swap(trial_);
    assignment.parts.push_back(share);
    return true;
  });
}

/// The merges were stable, so the tasks of each part are still in their order.
void Scheduler::unmerge(Assignment& assignment) {
  for (std::size_t part = 0; part < assignment.parts.size(); ++part) {
    auto original = assignment.parts[part].tasks.begin();
    for (const core::Task& task : assignment.merged) {
      if (task.route.device == static_cast<std::int16_t>(part)) (original++)->outcome = task.outcome;
    }
  }
}

}  // namespace batcheig::dispatch
