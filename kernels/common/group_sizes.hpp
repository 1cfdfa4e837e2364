// What the launches need to know about a group.
#pragma once

#include <algorithm>

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

template <class T>
int largest_count(const Group<T>& group) {
  return std::ranges::max_element(group.jobs, {}, &Job<T>::count)->count;
}

/// These jobs come first in the table.
template <class T>
int jobs_larger_than(const Group<T>& group, int n) {
  const auto end = std::ranges::partition_point(group.jobs, [n](const Job<T>& job) { return job.n > n; });
  return static_cast<int>(end - group.jobs.begin());
}

template <class T>
bool any_has_b(const Group<T>& group) {
  return std::ranges::any_of(group.jobs, has_b<T>);
}

template <class T>
bool any_must_factor(const Group<T>& group) {
  return std::ranges::any_of(group.jobs, must_factor<T>);
}

}  // namespace batcheig::kernels
