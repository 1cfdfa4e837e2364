// What a Report holds. Callers never see its layout, so it can grow.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "batcheig/report.hpp"
#include "core/device.hpp"

namespace batcheig {

struct Report::Contents {
  std::size_t size = 0;
  std::size_t failures = 0;
  ProblemReport skipped;  ///< Of the problems that no outcome covers: those that asked for nothing.
  std::vector<DeviceLoad> loads;
  core::GroupStatistics statistics;
  std::string cause;  ///< The text of the call's first device failure.

  /// In any order until somebody looks for a problem. Most callers only ask whether all are ok.
  mutable std::vector<core::Outcome> outcomes;
  mutable std::atomic<bool> is_sorted = false;
  mutable std::mutex sorting;

  /// Before the contents are shared.
  void add(const core::Outcome& outcome) {
    core::append(outcomes, outcome);
    failures += outcome.report.status == Status::ok ? 0 : outcome.count;
  }
};

}  // namespace batcheig
