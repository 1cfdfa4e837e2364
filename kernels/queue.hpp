// Where kernels are launched, as host code sees it.
#pragma once

#include <cstddef>
#include <stdexcept>

namespace batcheig::kernels {

struct DeviceLimits {
  int multiprocessors = 0;
  std::size_t shared_bytes_per_block = 0;  ///< With the opt-in to more than 48 KB.
  std::size_t l2_cache_bytes = 0;
  /// A cooperative launch waits until all its blocks fit at once, so it leaves this many to other streams' kernels.
  int spare_multiprocessors = 0;
  bool has_early_launch = false;  ///< CUDA's programmatic dependent launch.

  [[nodiscard]] int cooperating_multiprocessors() const { return multiprocessors - spare_multiprocessors; }
};

/// A stream of the current device.
struct Queue {
  void* stream = nullptr;
  DeviceLimits limits;
  bool launches_early = false;  ///< Whether hw::launch_early is to differ from hw::launch.
};

struct LaunchShape {
  int blocks_x = 1;
  int blocks_y = 1;
  int threads = 32;  ///< A multiple of the warp size.
  std::size_t shared_bytes = 0;
  bool cooperative = false;  ///< All blocks run at once, so that they may wait for each other.
  bool early = false;        ///< Set by hw::launch_early.
};

class LaunchError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace batcheig::kernels
