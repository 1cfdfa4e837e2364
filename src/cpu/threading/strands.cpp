#include "cpu/threading/strands.hpp"

#include <algorithm>
#include <cstddef>

#include "core/cost.hpp"

namespace batcheig::cpu {

StrandCutter::StrandCutter(std::span<const core::Task> group, int cores) {
  constexpr int strands_for_each_core = 4;
  for (const core::Task& task : group) most_cost_ += core::cost(task.n);
  const bool one_at_a_time = cores == 1 || first_dominates(group, cores, pipeline_teamwork);
  if (!one_at_a_time) most_cost_ /= strands_for_each_core * cores;
}

std::span<core::Task> StrandCutter::operator()(std::span<core::Task> rest) const {
  const auto longest = std::min(static_cast<std::size_t>(most_cost_ / core::cost(rest.front().n)), rest.size());
  std::size_t length = 1;
  while (length < longest && core::share_b(rest.front(), rest[length])) ++length;
  return rest.first(length);
}

}  // namespace batcheig::cpu
