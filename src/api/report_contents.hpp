// What a Report holds. Callers never see its layout, so it can grow.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "batcheig/report.hpp"
#include "core/device.hpp"

namespace batcheig {

struct Report::Contents {
  std::vector<ProblemReport> problems;
  std::vector<DeviceLoad> loads;
  std::size_t failures = 0;
  core::GroupStatistics statistics;
  std::string cause;  ///< The text of the call's first device failure.
};

}  // namespace batcheig
