// Runs of tasks that share B, each for one thread, which then factors B once.
#pragma once

#include <span>
#include <vector>

#include "core/task.hpp"

namespace batcheig::cpu {

struct Strand {
  std::span<core::Task> tasks;
  int n = 0;
};

/// Cuts a sorted group into strands. A run is parted only where keeping it whole would leave some of the cores idle.
std::vector<Strand> cut_into_strands(std::span<core::Task> group, int cores);

}  // namespace batcheig::cpu
