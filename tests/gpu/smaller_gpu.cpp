#include "tests/gpu/smaller_gpu.hpp"

#include <algorithm>
#include <vector>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::test {
namespace {

std::optional<int> most_multiprocessors;

}  // namespace

void plan_for(std::optional<int> multiprocessors) { most_multiprocessors = multiprocessors; }

// The linker's --wrap sends the library's calls of runtime::usable_gpus to the second of these.
std::vector<cuda::runtime::Gpu> real_gpus() asm("__real_" USABLE_GPUS);
std::vector<cuda::runtime::Gpu> smaller_gpus() asm("__wrap_" USABLE_GPUS);

std::vector<cuda::runtime::Gpu> smaller_gpus() {
  std::vector<cuda::runtime::Gpu> gpus = real_gpus();
  if (!most_multiprocessors) return gpus;
  for (cuda::runtime::Gpu& gpu : gpus) {
    gpu.limits.multiprocessors = std::min(gpu.limits.multiprocessors, *most_multiprocessors);
    gpu.limits.spare_multiprocessors = 0;
  }
  return gpus;
}

}  // namespace batcheig::test
