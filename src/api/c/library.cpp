// What the C interface tells of the build and of the GPUs.
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "api/c/guard.hpp"
#include "batcheig/solver.hpp"
#include "cuda/devices.hpp"

namespace c = batcheig::c;
namespace cuda = batcheig::cuda;

const char* batcheig_version() { return batcheig::version(); }

int32_t batcheig_built_with_cuda() { return cuda::is_built() ? 1 : 0; }

batcheig_error batcheig_get_gpu_count(int32_t* count) {
  return c::guard([&] { c::required(count, "count") = batcheig::gpu_count(); });
}

batcheig_error batcheig_get_gpu_diagnosis(const char** text) {
  return c::guard([&] { c::required(text, "text") = batcheig::gpu_diagnosis(); });
}

batcheig_error batcheig_get_gpu(int32_t index, int32_t* ordinal, int64_t* memory_bytes, char* name, int64_t name_size) {
  return c::guard([&] {
    c::require_not_negative(index, "index");
    c::require_not_negative(name_size, "name_size");
    const std::vector<cuda::GpuDescription> gpus = cuda::describe_gpus();
    if (static_cast<std::size_t>(index) >= gpus.size()) {
      throw std::invalid_argument("index is " + std::to_string(index) + ", but the count of usable GPUs is " +
                                  std::to_string(gpus.size()));
    }
    const cuda::GpuDescription& gpu = gpus[static_cast<std::size_t>(index)];
    c::give(ordinal, gpu.ordinal);
    c::give(memory_bytes, gpu.memory_bytes);
    if (name != nullptr && name_size > 0) name[gpu.name.copy(name, static_cast<std::size_t>(name_size) - 1)] = '\0';
  });
}
