// The problems that a rank solves for itself.
//
// A solver runs jobs in order. If a receiver queued all its own problems at once, the chunks that it receives would
// wait behind them, and stall the senders. So it submits them in slices, which fill the gaps between chunks.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <span>
#include <utility>
#include <vector>

#include "mpi/transfer/batch.hpp"
#include "mpi/transfer/failure_text.hpp"

namespace batcheig::mpi {

class LocalWork {
 public:
  struct Slice {
    std::span<const std::size_t> problems;
    Job job;
  };

  LocalWork(Solver& solver, const Batch& batch, std::vector<std::size_t> problems, std::size_t slices)
      : solver_(solver),
        batch_(batch),
        problems_(std::move(problems)),
        waiting_(problems_),
        slice_size_((problems_.size() + slices - 1) / slices) {}

  /// Returns whether it has started a slice.
  bool advance() {
    const auto is_running = [](Slice& slice) { return !slice.job.wait_for(std::chrono::seconds(0)); };
    if (waiting_.empty() || std::ranges::count_if(slices_, is_running) >= local_slices_at_once) return false;
    start(std::min(slice_size_, waiting_.size()));
    return true;
  }

  /// Submits the remaining problems. One that is in no slice could not be submitted.
  std::vector<Slice>& finish() {
    start(waiting_.size());
    return slices_;
  }

  [[nodiscard]] const FailureText& failure() const { return failure_; }

 private:
  /// It must not throw, since the partners would then wait for ever. Exchange retries these problems at its end.
  void start(std::size_t count) try {
    const std::span problems = std::exchange(waiting_, waiting_.subspan(count)).first(count);
    slices_.push_back({problems, batch_.submit(solver_, problems)});
  } catch (const std::exception& error) {
    failure_.keep("cannot start problems during the exchange", error);
    waiting_ = {};
  }

  Solver& solver_;
  const Batch& batch_;
  std::vector<std::size_t> problems_;
  std::span<const std::size_t> waiting_;
  std::size_t slice_size_;
  std::vector<Slice> slices_;
  FailureText failure_;
};

}  // namespace batcheig::mpi
