#include <algorithm>

#include "kernels/hardware/hardware.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {

int least_compute_capability() { return std::ranges::min(hw::compiled_architectures) / 10; }

/// A GPU with no code of its own may be given PTX that was compiled without the wait.
bool has_early_launch(int capability) {
  return capability >= 90 &&
         (least_compute_capability() >= 90 || std::ranges::count(hw::compiled_architectures, 10 * capability) > 0);
}

}  // namespace batcheig::kernels
