// From a stack to one of its problems, and from that problem's end back to the caller.
#pragma once

#include <cstdint>

#include "kernels/common/indices.cuh"
#include "kernels/stack.hpp"

namespace batcheig::kernels {

/// An array that is left out stays null.
template <class Number>
BATCHEIG_DEVICE Number* advanced(Number* array, std::int64_t offset) {
  return array == nullptr ? nullptr : array + offset;
}

/// Problem k of a stack, without workspace. One that is skipped, or whose sizes are out of bounds, has n = 0 and
/// pairs = 0, so that no kernel touches its arrays. Its info says which of the two it is.
template <class T>
BATCHEIG_DEVICE ProblemDescriptor<T> member_of(const StackDescriptor<T>& stack, int k) {
  constexpr std::int64_t parts = is_complex<T> ? 2 : 1;
  ProblemDescriptor<T> problem;
  problem.a = stack.a;
  problem.b = stack.b;
  problem.vectors = stack.vectors;
  problem.a.data = advanced(stack.a.data, parts * k * stack.a_stride);
  problem.b.data = advanced(stack.b.data, parts * k * stack.b_stride);
  problem.vectors.data = advanced(stack.vectors.data, parts * k * stack.vectors_stride);
  problem.values = advanced(stack.values, k * stack.values_stride);

  const int n = stack.sizes != nullptr ? stack.sizes[k] : stack.n;
  const int available = n > stack.first ? lesser(n - stack.first, stack.pairs) : 0;
  const int pairs = stack.pair_counts != nullptr && n != 0 ? stack.pair_counts[k] : available;
  if (n < 0 || n > stack.n || pairs < 0 || pairs > available) {
    problem.info = {Status::invalid_size, Stage::load};
  } else if (pairs == 0) {
    problem.info = {nothing_selected};
  } else {
    problem.n = n;
    problem.first = stack.first;
    problem.pairs = pairs;
  }
  return problem;
}

/// One thread calls this for problem k, once.
BATCHEIG_DEVICE void report(const InfoOutput& output, int k, const Info& info) {
  const Status status = info.status == nothing_selected ? Status::ok : info.status;
  if (output.statuses != nullptr) output.statuses[k] = status;
  if (output.failures == nullptr || status == Status::ok) return;
  output.failures[k] = info;
  *output.any_failed = 1;
}

}  // namespace batcheig::kernels
