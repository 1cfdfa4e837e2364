// Calls that are waiting for a GPU share its launches. No call is held back for this, so a lone caller loses no time.
#include <algorithm>
#include <functional>
#include <iterator>
#include <tuple>

#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {
namespace {

/// A larger group has little overhead left to share.
constexpr std::size_t most_merged_problems = 256;

/// A share that has been through a fault stays alone, and one with a fence would hold up the others.
bool may_merge(const Share& share) {
  return share.largest_group == Share::any_size && share.call->fence == nullptr &&
         share.call->settings.goal != core::Goal::factors;
}

auto what_is_asked(const core::Settings& s) {
  return std::tie(s.scalar, s.tridiagonal, s.time_stages, s.goal, s.threads, s.type, s.cutoff, s.verify);
}

/// Keeps the order of each, largest first.
void merge(core::StackSpan group, core::StackSpan joining, std::size_t caller, std::vector<core::Stack>& both) {
  both.clear();
  auto next = group.begin();
  for (core::Stack stack : joining) {
    for (; next != group.end() && (*next).n >= stack.n; ++next) both.push_back(*next);
    stack.caller = static_cast<std::uint32_t>(caller);
    both.push_back(stack);
  }
  std::ranges::copy(next, group.end(), std::back_inserter(both));
}

}  // namespace

void Scheduler::merge_waiting(Assignment& assignment) {
  const core::Device& device = devices_[assignment.device];
  if (device.backend() != Backend::cuda || !may_merge(assignment.parts.front())) return;

  const Call& first = assignment.call();
  std::size_t allowance = first.distribution.allowance;
  std::erase_if(queues_[assignment.device].waiting, [&](const Share& share) {
    const core::StackSpan so_far = assignment.group();
    const std::size_t size = so_far.size() + share.problems.size();
    if (size > most_merged_problems || !may_merge(share) || share.call == &first ||
        what_is_asked(share.call->settings) != what_is_asked(first.settings)) {
      return false;
    }
    merge(so_far, share.problems, assignment.parts.size(), trial_);
    const std::size_t together = allowance + share.call->distribution.allowance;
    if (device.next_group(core::StackSpan(trial_), size, together, first.settings).problems < size) return false;

    allowance = together;
    assignment.merged.swap(trial_);
    assignment.parts.push_back(share);
    return true;
  });
}

}  // namespace batcheig::dispatch
