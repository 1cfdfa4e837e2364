// The host's end of a table of jobs.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "cuda/memory/pinned_buffer.hpp"
#include "kernels/job.hpp"

namespace batcheig::cuda {

struct TableBuffers {
  PinnedBuffer jobs;
  PinnedBuffer verdicts;
  PinnedBuffer windows;
};

/// The spans are of pinned memory. Kernels write verdicts and windows in place, but have their own copy of the jobs.
template <class T>
struct Table {
  using Window = kernels::Window<kernels::Real<T>>;

  std::span<kernels::Job<T>> jobs{};
  kernels::Job<T>* on_device = nullptr;
  std::span<kernels::Verdict> verdicts{};  ///< None if the jobs only factor B.
  std::span<Window> windows{};             ///< None if every job knows how many pairs it will find.

  [[nodiscard]] std::size_t size() const { return jobs.size(); }

  [[nodiscard]] Table part(std::size_t offset, std::size_t count) const {
    return {jobs.subspan(offset, count), on_device + offset, verdicts.subspan(offset, count),
            windows.empty() ? windows : windows.subspan(offset, count)};
  }

  /// Once job k is solved: the pairs that it selected.
  [[nodiscard]] int found(std::size_t k) const { return windows.empty() ? jobs[k].count : windows[k].found; }

  /// The place of a job, given its address on the device.
  [[nodiscard]] std::size_t index_of(const kernels::Job<T>* job) const { return job - on_device; }
};

/// As an end of a window, this selects the same numbers of type R as `end` does.
template <class R>
R rounded_down(double end) {
  const auto nearest = static_cast<R>(end);
  return nearest > end ? std::nextafter(nearest, -std::numeric_limits<R>::infinity()) : nearest;
}

}  // namespace batcheig::cuda
