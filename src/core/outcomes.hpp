// What became of problems. Neighbours that ended alike share one record, so a stack that succeeds takes just one.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "batcheig/report.hpp"
#include "core/stack.hpp"

namespace batcheig::core {

/// The report of the problems [index, index + count) of a batch.
struct Outcome {
  std::uint32_t index = 0;
  std::uint32_t count = 0;
  std::uint32_t caller = 0;  ///< As in Stack.
  ProblemReport report;
};

inline Outcome outcome_of(const Stack& problems, const ProblemReport& report) {
  return {problems.index, problems.count, problems.caller, report};
}

/// Lengthens `outcome` by `next`, if that follows it and says the same. Returns whether it did.
bool join(Outcome& outcome, const Outcome& next);

/// Lengthens the last record instead, if `outcome` continues it.
void append(std::vector<Outcome>& outcomes, const Outcome& outcome);

/// The report of each problem of a stack, if it was solved as asked.
inline ProblemReport solved(const Stack& stack) {
  return {.found = stack.a.data != nullptr ? stack.pairs : 0, .rank = stack.n};
}

/// The records that are set aside beforehand for this many problems. A long batch needs far fewer than one for each.
constexpr std::size_t likely_most_outcomes(std::size_t problems) { return std::min<std::size_t>(problems, 1024); }

/// Lets a call cancel a worker in the middle of a long group, and see how far it is.
struct Progress {
  std::atomic<bool> cancelled = false;  ///< A worker may then end each problem that it has not begun as cancelled.
  std::atomic<std::size_t> ended = 0;
};

/// Where a worker records the outcomes of one group, in any order and from any of its threads.
class Outcomes {
 public:
  /// Forgets the last group. `progress` may be null.
  void reset(Progress* progress);

  /// Makes room for a group of this size, so that a warm call allocates nothing, however its threads interleave.
  void reserve(std::size_t problems) { records_.reserve(likely_most_outcomes(problems)); }

  /// The dispatcher fills in the report's backend, device and `rerouted`.
  void add(const Outcome& outcome) noexcept;

  [[nodiscard]] bool is_cancelled() const { return progress_ != nullptr && progress_->cancelled; }

  [[nodiscard]] std::span<const Outcome> records() const { return records_; }

  /// The problems that are recorded. They are fewer than the group's if there was no memory for a record.
  [[nodiscard]] std::size_t problems() const { return problems_; }

 private:
  std::mutex mutex_;
  std::vector<Outcome> records_;
  std::size_t problems_ = 0;
  Progress* progress_ = nullptr;
};

}  // namespace batcheig::core
