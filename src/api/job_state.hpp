// All that one call of a solver holds, whether its caller waits or not.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "api/report_contents.hpp"
#include "batcheig/job.hpp"
#include "core/overlap.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/distributor.hpp"

namespace batcheig {

class [[gnu::visibility("hidden")]] Job::State {
 public:
  explicit State(std::shared_ptr<dispatch::Dispatcher> its_dispatcher) : dispatcher(std::move(its_dispatcher)) {}

  /// Problems that asked for nothing are reported as ok on `backend`.
  void open_report(std::shared_ptr<Report::Contents> contents, Backend backend);

  /// Once the call has ended. Any number of threads may ask.
  Report report();

  /// Lets go of what the next call does not reuse.
  void clear() noexcept;

  const std::shared_ptr<dispatch::Dispatcher> dispatcher;
  std::size_t size = 0;  ///< Of the caller's batch.
  dispatch::Call call;
  dispatch::Distributor distributor;
  core::OverlapCheck overlap_check;

 private:
  std::mutex mutex_;
  std::shared_ptr<Report::Contents> contents_;
  bool report_is_complete_ = false;
};

}  // namespace batcheig
