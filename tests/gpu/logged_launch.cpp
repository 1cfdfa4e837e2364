// Logs the launches on a real GPU as the emulator logs its own. The linker's --wrap sends them here.
#include <cuda_runtime_api.h>

#include "emulation/launch_log.hpp"

namespace batcheig::test {

cudaError_t launch(const cudaLaunchConfig_t*, const void*, void**) asm("__real_cudaLaunchKernelExC");
cudaError_t log_and_launch(const cudaLaunchConfig_t*, const void*, void**) asm("__wrap_cudaLaunchKernelExC");

cudaError_t log_and_launch(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  emulation::log_launch(kernel);
  return launch(config, kernel, arguments);
}

}  // namespace batcheig::test
