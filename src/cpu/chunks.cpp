#include "cpu/chunks.hpp"

#include <algorithm>
#include <cstddef>

#include "core/cost.hpp"

namespace batcheig::cpu {

ChunkCutter::ChunkCutter(core::StackSpan group, int cores) {
  constexpr int chunks_for_each_core = 4;
  for (const core::Stack& stack : group) most_cost_ += stack.count * core::cost(stack.n);
  const bool one_at_a_time = cores == 1 || first_dominates(group, cores, pipeline_teamwork);
  if (!one_at_a_time) most_cost_ /= chunks_for_each_core * cores;
}

core::StackSpan ChunkCutter::operator()(core::StackSpan& rest) const {
  // About a millisecond. The problems of a chunk that end alike share one record, and progress advances by chunks.
  constexpr double cost_without_shared_b = 3e5;
  const core::Stack first = rest.front();
  const auto within = [&](double cost) {
    return std::max<std::size_t>(1, static_cast<std::size_t>(cost / core::cost(first.n)));
  };
  if (!first.has_one_b()) {
    return rest.take_front(
        std::min<std::size_t>(first.count, within(std::min(most_cost_ / 16, cost_without_shared_b))));
  }
  const std::size_t longest = within(most_cost_);
  std::size_t length = 0;
  for (const core::Stack& stack : rest) {
    if (length >= longest || !core::share_b(first, stack)) break;
    length += stack.count;
  }
  return rest.take_front(std::min(length, longest));
}

}  // namespace batcheig::cpu
