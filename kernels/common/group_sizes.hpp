// What the launches need to know about a group.
#pragma once

#include <algorithm>

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

template <class T>
int most_pairs(const Group<T>& group) {
  return std::ranges::max_element(group.problems, {}, &ProblemDescriptor<T>::pairs)->pairs;
}

/// These problems come first in the table.
template <class T>
int problems_larger_than(const Group<T>& group, int n) {
  const auto end =
      std::ranges::partition_point(group.problems, [n](const ProblemDescriptor<T>& problem) { return problem.n > n; });
  return static_cast<int>(end - group.problems.begin());
}

template <class T>
bool any_has_b(const Group<T>& group) {
  return std::ranges::any_of(group.problems, has_b<T>);
}

template <class T>
bool any_must_factor(const Group<T>& group) {
  return std::ranges::any_of(group.problems, must_factor<T>);
}

}  // namespace batcheig::kernels
