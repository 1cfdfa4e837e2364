// Where each problem of a call starts out. It has no threads and no clock, so the same call always gets the same
// answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "batcheig/solver.hpp"
#include "dispatch/call.hpp"
#include "dispatch/device_set.hpp"
#include "dispatch/sorter.hpp"

namespace batcheig::dispatch {

/// Keeps its buffers from one batch to the next, so that a warm call allocates nothing here.
class Distributor {
 public:
  /// Reorders the call's stacks and makes its Distribution. A stack with an array or a factor on a device goes to that
  /// device, and the others even out the load. Throws InvalidProblem if no device can take a problem.
  void distribute(Call& call, const DeviceSet& devices);

 private:
  void cut_host_stacks(Call& call, std::size_t pieces);
  void share_out(Call& call, const DeviceSet& devices);
  [[nodiscard]] std::size_t soonest(const core::Stack& stack, const core::Settings& settings,
                                    const DeviceSet& devices) const;

  Sorter sorter_;
  std::vector<core::Stack> pieces_;
  std::vector<std::uint32_t> chosen_;  ///< A device for each stack.
  std::vector<double> finishes_;       ///< One for each device; zero until it has work.
};

/// What a distributed call is expected to take on idle devices.
Estimate estimate(const Call& call, const DeviceSet& devices);

}  // namespace batcheig::dispatch
