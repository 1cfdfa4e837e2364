// Runs of tasks that share B, each for one thread, which then factors B once.
#pragma once

#include <cmath>
#include <span>

#include "core/task.hpp"
#include "cpu/threading/spread.hpp"

namespace batcheig::cpu {

inline constexpr Teamwork pipeline_teamwork{[](int n, int cores) { return n < 384 ? 1 : std::sqrt(cores); }};

/// Cuts a sorted group into strands. A run is parted only where keeping it whole would leave some of the cores idle.
class StrandCutter {
 public:
  StrandCutter(std::span<const core::Task> group, int cores);

  /// The strand with which the rest of the group starts.
  std::span<core::Task> operator()(std::span<core::Task> rest) const;

 private:
  double most_cost_ = 0;
};

}  // namespace batcheig::cpu
