// What the emulated GPU looks like. Each field has an environment variable, BATCHEIG_EMULATION_<NAME>.
#pragma once

#include <cstddef>

#include "kernels/queue.hpp"

namespace batcheig::emulation {

struct Configuration {
  bool reverse = false;  ///< ORDER, `forward` or `reverse`: which threads and blocks run first.
  /// MULTIPROCESSORS (4), SHARED_BYTES (227 KB) and SPARE_MULTIPROCESSORS (0).
  kernels::DeviceLimits limits;
  int devices = 0;               ///< DEVICES (1).
  std::size_t memory_bytes = 0;  ///< MEMORY_BYTES (1 GB), of each device.
};

/// Reads the environment on the first call.
const Configuration& configuration();

}  // namespace batcheig::emulation
