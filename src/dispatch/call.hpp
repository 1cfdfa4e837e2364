// One batch on its way through the dispatcher.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/device.hpp"

namespace batcheig::dispatch {

/// The problems of a call that start out on one device, largest first.
struct Portion {
  core::StackSpan problems;
  std::size_t device = 0;
  double seconds = 0;  ///< Their cost, without latency. Only known where several devices share the work.
};

struct Distribution {
  std::vector<Portion> portions;
  bool may_move = false;      ///< Whether problems may leave the GPU that holds their arrays.
  std::size_t allowance = 0;  ///< The workspace that the call's groups may hold at once on a device.
};

/// Its owner fills in the first part and keeps it in place until it has ended. It may then be used again.
struct Call {
  std::vector<core::Stack> stacks;
  core::Settings settings;
  Distribution distribution;
  std::unique_ptr<core::Fence> fence;  ///< If there is one, no group starts before it has passed.

  core::Progress progress;
  std::size_t problems = 0;  ///< In all the stacks.
  std::size_t unfinished = 0;
  std::vector<core::Outcome> outcomes;  ///< In the order in which they ended.
  std::string cause;                    ///< Of the first failure of a device that had consequences.
  core::GroupStatistics statistics;
  std::vector<DeviceLoad> loads;             ///< One for each device.
  std::vector<std::size_t> bytes_in_flight;  ///< Likewise.

  bool is_job = false;
  std::condition_variable changed;  ///< It has ended, or has a group that no thread is there to solve.
};

}  // namespace batcheig::dispatch
