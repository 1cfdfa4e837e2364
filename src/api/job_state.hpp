// All that one call of a solver holds, whether its caller waits or not.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "api/report_contents.hpp"
#include "batcheig/job.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/planner.hpp"

namespace batcheig {

class [[gnu::visibility("hidden")]] Job::State {
 public:
  explicit State(std::shared_ptr<dispatch::Dispatcher> its_dispatcher) : dispatcher(std::move(its_dispatcher)) {}

  /// Starts the report, which then needs the device set no more. Problems that never became tasks are ok on `backend`.
  void open_report(std::shared_ptr<Report::Contents> contents, std::size_t problems,
                   const dispatch::DeviceSet& device_set, Backend backend);

  /// Once the call has ended. Any number of threads may ask.
  Report report();

  /// Lets go of what the next call does not reuse.
  void clear() noexcept;

  [[nodiscard]] std::size_t size() const { return size_; }

  const std::shared_ptr<dispatch::Dispatcher> dispatcher;
  dispatch::Call call;
  dispatch::Planner planner;

 private:
  std::size_t size_ = 0;
  std::mutex mutex_;
  std::shared_ptr<Report::Contents> contents_;
  bool report_is_complete_ = false;
};

}  // namespace batcheig
