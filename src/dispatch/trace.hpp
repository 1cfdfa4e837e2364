// A timeline of the groups, in the Trace Event JSON that Perfetto opens: a process for each device, a thread for each
// worker.
#pragma once

#include <chrono>
#include <fstream>
#include <mutex>
#include <string>

#include "dispatch/device_set.hpp"
#include "dispatch/scheduler.hpp"

namespace batcheig::dispatch {

/// The file is whole after every event, so it survives a crash.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws std::invalid_argument if the file cannot be written.
  Trace(const char* path, const DeviceSet& devices);

  /// Any thread may call it. If the file takes no more, it prints one warning and the trace ends.
  void record(const Assignment& assignment, Clock::time_point start, const Result& result);

  /// For a forked child, which must not write into its parent's file.
  void stop() { stopped_ = true; }

 private:
  bool close_array();
  [[nodiscard]] std::string complaint() const;

  Clock::time_point origin_ = Clock::now();
  std::mutex mutex_;
  std::string path_;
  std::ofstream file_;
  bool stopped_ = false;
};

}  // namespace batcheig::dispatch
