// Which GPUs can be used, and why the others cannot.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "cuda/runtime/driver.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda::runtime {
namespace {

using std::to_string;

/// NCCL's kernels, for one, hold a few blocks for as long as a transfer lasts.
constexpr int spare_multiprocessors = 4;

std::string version_text(int major, int minor) { return to_string(major) + "." + to_string(minor); }

std::string why_no_gpu(cudaError_t error) {
  int version = 0;
  cudaDriverGetVersion(&version);
  const auto cuda = [](int number) { return "CUDA " + version_text(number / 1000, number % 1000 / 10); };
  if (error == cudaErrorStubLibrary) return "libcuda.so.1 is the toolkit's stub, not a driver; " + text_of(error);
  if (error != cudaErrorInsufficientDriver) return text_of(error);
  if (version == 0) return "no NVIDIA driver is installed, or its libcuda.so.1 cannot be loaded; " + text_of(error);
  return "the driver is for " + cuda(version) + ", but this build needs " + cuda(CUDART_VERSION / 1000 * 1000) + "; " +
         text_of(error);
}

/// Empty if it is usable.
std::string why_unusable(const cudaDeviceProp& properties, int compute_mode) {
  const int capability = 10 * properties.major + properties.minor;
  const std::string has = "has compute capability " + version_text(properties.major, properties.minor);
  if (properties.major < 8) return has + ", but batcheig needs 8.0";
  if (const int least = kernels::least_compute_capability(); capability < least) {
    return has + ", but this build has code only for " + version_text(least / 10, least % 10) + " and later";
  }
  return compute_mode == cudaComputeModeProhibited ? "is in prohibited mode" : "";
}

/// Only an attempt to get a context tells.
bool is_held_by_another_process(int ordinal) {
  CUcontext context = nullptr;
  const CUresult result = driver().retain_context(&context, ordinal);
  if (result == CUDA_SUCCESS) driver().release_context(ordinal);
  return result == CUDA_ERROR_DEVICE_UNAVAILABLE;
}

int attribute(cudaDeviceAttr name, int ordinal, int otherwise) {
  cudaDeviceGetAttribute(&otherwise, name, ordinal);
  return otherwise;
}

/// Calls usable(ordinal, properties) for each GPU that is, and returns what is wrong with the others.
template <class Usable>
std::string survey(Usable usable) {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) return why_no_gpu(error);
  if (!driver().present()) return "the driver lacks functions that batcheig needs";
  std::string faults;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
    std::string fault =
        error != cudaSuccess
            ? "gives " + text_of(error)
            : why_unusable(properties, attribute(cudaDevAttrComputeMode, ordinal, cudaComputeModeDefault));
    if (fault.empty()) fault = usable(ordinal, properties);
    if (!fault.empty())
      faults += (faults.empty() ? "GPU " : "; GPU ") + to_string(ordinal) + " (" + properties.name + ") " + fault;
  }
  return faults;
}

/// The driver's cuCtxGetCurrent, if the process has loaded the driver.
class LoadedDriver {
 public:
  static PFN_cuCtxGetCurrent_v4000 get_context() {
    static LoadedDriver of_process;
    const std::lock_guard lock(mutex);
    if (of_process.function_ == nullptr && dl_iterate_phdr(is_driver, &of_process) == found) {
      if (void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
        of_process.function_ = reinterpret_cast<PFN_cuCtxGetCurrent_v4000>(dlsym(library, "cuCtxGetCurrent"));
      }
    }
    return of_process.function_;
  }

 private:
  enum : int { go_on, found, nothing_new };

  /// The program itself comes first, and has no name.
  static int is_driver(dl_phdr_info* library, std::size_t /*size*/, void* self) {
    const std::string_view name = library->dlpi_name;
    if (name.empty() &&
        std::exchange(static_cast<LoadedDriver*>(self)->loads_, library->dlpi_adds) == library->dlpi_adds)
      return nothing_new;
    return name.find("libcuda.so") != std::string_view::npos ? found : go_on;
  }

  // A child would never get the loader's lock if it was forked while another thread held it.
  static inline std::mutex mutex;
  static inline const int fork_handlers =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

  PFN_cuCtxGetCurrent_v4000 function_ = nullptr;
  unsigned long long loads_ = 0;
};

}  // namespace

bool is_in_use() {
  const PFN_cuCtxGetCurrent_v4000 get_context = LoadedDriver::get_context();
  CUcontext context = nullptr;
  return get_context != nullptr && get_context(&context) == CUDA_SUCCESS && driver().present();
}

std::vector<Gpu> usable_gpus() {
  std::vector<Gpu> gpus;
  survey([&](int ordinal, const cudaDeviceProp& properties) {
    // A small slice of a GPU cannot do without them.
    const int spare = properties.multiProcessorCount > 2 * spare_multiprocessors ? spare_multiprocessors : 0;
    const int fp64_slowdown = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal, 2);
    gpus.push_back({.ordinal = static_cast<core::Location>(ordinal),
                    .limits = {.multiprocessors = properties.multiProcessorCount,
                               .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
                               .l2_cache_bytes = static_cast<std::size_t>(properties.l2CacheSize),
                               .spare_multiprocessors = spare,
                               .has_early_launch = kernels::has_early_launch(10 * properties.major + properties.minor)},
                    .memory_bytes = properties.totalGlobalMem,
                    .fp64_slowdown = fp64_slowdown});
    return "";
  });
  return gpus;
}

std::string diagnose_gpus() {
  return survey([](int ordinal, const cudaDeviceProp& /*properties*/) {
    const bool is_shared = attribute(cudaDevAttrComputeMode, ordinal, cudaComputeModeDefault) == cudaComputeModeDefault;
    return !is_shared && is_held_by_another_process(ordinal) ? "is busy: another process holds it in exclusive mode"
                                                             : "";
  });
}

std::string name_of(const Gpu& gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu.ordinal), "cudaGetDeviceProperties");
  return properties.name;
}

}  // namespace batcheig::cuda::runtime
