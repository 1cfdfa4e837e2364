#include "tests/gpu/smaller_gpu.hpp"

#include <algorithm>
#include <vector>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::test {
namespace {

std::optional<SmallerGpu> smaller;

}  // namespace

void plan_for(std::optional<SmallerGpu> gpu) { smaller = gpu; }

// The linker's --wrap sends the library's calls of runtime::usable_gpus to the second of these.
std::vector<cuda::runtime::Gpu> real_gpus() asm("__real_" USABLE_GPUS);
std::vector<cuda::runtime::Gpu> smaller_gpus() asm("__wrap_" USABLE_GPUS);

std::vector<cuda::runtime::Gpu> smaller_gpus() {
  std::vector<cuda::runtime::Gpu> gpus = real_gpus();
  if (!smaller) return gpus;
  for (cuda::runtime::Gpu& gpu : gpus) {
    gpu.limits.multiprocessors = std::min(gpu.limits.multiprocessors, smaller->multiprocessors);
    gpu.limits.spare_multiprocessors = 0;
    gpu.limits.has_fast_double = smaller->has_fast_double;
  }
  return gpus;
}

}  // namespace batcheig::test
