// What the kernels of a group tell the host, through pinned memory, and the reports that follow from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/outcomes.hpp"
#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/solver/plan.hpp"

namespace batcheig::cuda {

/// A worker keeps these from group to group.
struct FindingBuffers {
  PinnedBuffer failures;
  PinnedBuffer any_failed;
  PinnedBuffer intervals;
  PinnedBuffer accuracies;
  std::size_t cleared_failures = 0;  ///< So many say ok. They are cleared again only after a group has failed.
};

template <class T>
class Findings {
 public:
  using Interval = kernels::Interval<kernels::Real<T>>;

  Findings(FindingBuffers& buffers, const Plan& plan, core::StackSpan group, const core::Settings& settings)
      : buffers_(buffers),
        group_(group),
        failures_(buffers.failures.room_for<kernels::Info>(group.size())),
        any_failed_(buffers.any_failed.room_for<std::int32_t>(1).data()) {
    if (buffers.cleared_failures < failures_.size()) std::ranges::fill(failures_, kernels::Info{});
    buffers.cleared_failures = std::max(buffers.cleared_failures, failures_.size());
    *any_failed_ = 0;
    if (plan.has_intervals) describe_intervals();
    if (!settings.verify) return;
    accuracies_ = buffers.accuracies.room_for<kernels::Accuracy>(group.size());
    std::ranges::fill(accuracies_, kernels::Accuracy{});
  }

  [[nodiscard]] kernels::InfoOutput output() const { return {.failures = failures_.data(), .any_failed = any_failed_}; }
  [[nodiscard]] Interval* intervals() const { return intervals_.data(); }
  [[nodiscard]] kernels::Accuracy* accuracies() const { return accuracies_.data(); }

  /// Once the stream is idle: calls visit(problems, their report) for all of the group, in its order.
  template <class Visit>
  void for_each(Visit visit) {
    const bool all_alike = *any_failed_ == 0 && intervals_.empty() && accuracies_.empty();
    if (*any_failed_ != 0) buffers_.cleared_failures = 0;
    std::size_t k = 0;
    group_.for_each([&](const core::Stack& stack, bool /*repeats_b*/) {
      if (all_alike) return visit(stack, core::solved(stack));
      for (std::size_t member = 0; member < stack.count; ++member) visit(stack.member(member), report_of(stack, k++));
    });
  }

 private:
  void describe_intervals() {
    using R = kernels::Real<T>;
    intervals_ = buffers_.intervals.room_for<Interval>(group_.size());
    for (auto next = intervals_.begin(); const core::Stack& stack : group_) {
      next = std::fill_n(next, stack.count,
                         Interval{.by_value = stack.selects_by_value(),
                                  .lower = kernels::rounded_down<R>(stack.interval.lower),
                                  .upper = kernels::rounded_down<R>(stack.interval.upper),
                                  .room = stack.pairs,
                                  .found = stack.pairs,
                                  .rank = stack.n});
    }
  }

  [[nodiscard]] ProblemReport report_of(const core::Stack& stack, std::size_t k) const {
    if (const kernels::Info& info = failures_[k]; info.status != Status::ok) {
      const std::int32_t found = info.status == Status::output_too_small ? intervals_[k].found : 0;
      return {.status = info.status, .stage = info.stage, .minor = info.minor, .found = found, .matrix = info.matrix};
    }
    ProblemReport report = core::solved(stack);
    if (!intervals_.empty()) {
      report.found = intervals_[k].found;
      report.rank = intervals_[k].rank;
    }
    if (!accuracies_.empty()) {
      report.residual = accuracies_[k].residual;
      report.orthogonality = accuracies_[k].orthogonality;
    }
    return report;
  }

  FindingBuffers& buffers_;
  core::StackSpan group_;
  std::span<kernels::Info> failures_;
  std::int32_t* any_failed_;
  std::span<Interval> intervals_;
  std::span<kernels::Accuracy> accuracies_;
};

}  // namespace batcheig::cuda
