// A batch that is being solved while its caller goes on.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include "batcheig/export.h"
#include "batcheig/report.hpp"

namespace batcheig {

/// A batch that is being solved in the background, from Solver::submit. Keep its arrays and factors in place until it
/// has ended. It may outlive its solver, and any number of threads may use it at once.
class BATCHEIG_EXPORT Job {
 public:
  class State;

  /// An empty job, which counts as ended. A job that was moved from is the same.
  Job() noexcept;
  explicit Job(std::shared_ptr<State> state) noexcept;
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;

  /// Cancels and waits, so that the arrays may be freed afterwards. Assigning to a job does the same.
  ~Job();

  /// Returns once every problem has its status and its outputs. It may be called again.
  Report wait();

  /// Waits for at most `timeout`, and says whether the job has ended.
  bool wait_for(std::chrono::duration<double> timeout);

  /// Ends the problems that have not started with Status::cancelled, and lets the others finish. Does not wait.
  void cancel() noexcept;

  /// How many of the problems have ended, with any status.
  [[nodiscard]] std::size_t progress() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace batcheig
