#include "cpu/strands.hpp"

#include <algorithm>
#include <cstddef>

#include "core/cost.hpp"
#include "cpu/spread.hpp"

namespace batcheig::cpu {

std::vector<Strand> cut_into_strands(std::span<core::Task> group, int cores) {
  constexpr int strands_for_each_core = 4;
  double most_cost = 0;
  for (const core::Task& task : group) most_cost += core::cost(task.n);
  const bool one_at_a_time = cores == 1 || first_dominates(group, cores);
  if (!one_at_a_time) most_cost /= strands_for_each_core * cores;

  std::vector<Strand> strands;
  while (!group.empty()) {
    const core::Task& first = group.front();
    const auto longest = static_cast<std::size_t>(most_cost / core::cost(first.n));
    std::size_t length = 1;
    while (length < std::min(longest, group.size()) && core::share_b(first, group[length])) ++length;
    strands.push_back({group.first(length), first.n});
    group = group.subspan(length);
  }
  return strands;
}

}  // namespace batcheig::cpu
