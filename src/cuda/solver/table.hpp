// The host's end of a table of problems.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "cuda/memory/pinned_buffer.hpp"
#include "kernels/problem.hpp"

namespace batcheig::cuda {

struct TableBuffers {
  PinnedBuffer problems;
  PinnedBuffer infos;
  PinnedBuffer intervals;
};

/// The spans are of pinned memory. Kernels write infos and intervals in place, but have their own copy of the problems.
template <class T>
struct Table {
  using Interval = kernels::Interval<kernels::Real<T>>;

  std::span<kernels::ProblemDescriptor<T>> problems{};
  kernels::ProblemDescriptor<T>* on_device = nullptr;
  std::span<kernels::Info> infos{};  ///< None if the problems only factor B.
  std::span<Interval> intervals{};   ///< None if every problem knows how many pairs it will find.

  [[nodiscard]] std::size_t size() const { return problems.size(); }

  [[nodiscard]] Table part(std::size_t offset, std::size_t count) const {
    return {problems.subspan(offset, count), on_device + offset, infos.subspan(offset, count),
            intervals.empty() ? intervals : intervals.subspan(offset, count)};
  }

  /// Once problem k is solved: the pairs that it selected.
  [[nodiscard]] int found(std::size_t k) const { return intervals.empty() ? problems[k].pairs : intervals[k].found; }

  /// The place of a problem, given its address on the device.
  [[nodiscard]] std::size_t index_of(const kernels::ProblemDescriptor<T>* problem) const { return problem - on_device; }
};

/// As an end of a interval, this selects the same numbers of type R as `end` does.
template <class R>
R rounded_down(double end) {
  const auto nearest = static_cast<R>(end);
  return nearest > end ? std::nextafter(nearest, -std::numeric_limits<R>::infinity()) : nearest;
}

}  // namespace batcheig::cuda
