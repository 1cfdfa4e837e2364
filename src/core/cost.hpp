// What problems may cost, in time and in memory, on any device.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/scalar.hpp"
#include "core/stack_span.hpp"

namespace batcheig::core {

/// The work of a problem of order n, in units that only compare with each other.
constexpr double cost(int n) { return static_cast<double>(n) * n * n; }

/// The workspace that problems may hold at once on a GPU: five times the bytes of their A, and a constant.
/// The arenas' headroom comes on top of the constant, and the two stay within 64 MB together.
inline std::size_t workspace_allowance(StackSpan problems, ScalarType scalar) {
  constexpr double constant = 30e6;
  constexpr double more_than_any_memory = 1e18;
  double entries = 0;
  for (const Stack& stack : problems) entries += static_cast<double>(stack.n) * stack.n * stack.count;
  const double bytes = 5 * entries * static_cast<double>(size_of(scalar).entry) + constant;
  return static_cast<std::size_t>(std::min(bytes, more_than_any_memory));
}

}  // namespace batcheig::core
