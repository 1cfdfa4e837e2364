// How a group is cut into chunks: problems of one order that one thread solves in a row.
#pragma once

#include <cmath>

#include "core/stack_span.hpp"
#include "cpu/threading/spread.hpp"

namespace batcheig::cpu {

inline constexpr Teamwork pipeline_teamwork{[](int n, int cores) { return n < 384 ? 1 : std::sqrt(cores); }};

/// Problems that share B stay in one chunk, which then factors it once, unless that would leave some cores idle.
class ChunkCutter {
 public:
  ChunkCutter(core::StackSpan group, int cores);

  /// Removes the first chunk from what is left of the group.
  core::StackSpan operator()(core::StackSpan& rest) const;

 private:
  double most_cost_ = 0;
};

}  // namespace batcheig::cpu
