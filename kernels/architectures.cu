#include <algorithm>

#include "kernels/hardware/hardware.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {

int least_compute_capability() { return std::ranges::min(hw::compiled_architectures) / 10; }

}  // namespace batcheig::kernels
