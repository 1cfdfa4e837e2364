#include <cuda_runtime_api.h>

#include "runtime.hpp"

namespace batcheig::fortran {
namespace {

Outcome outcome_of(cudaError_t error) {
  if (error == cudaSuccess) return {};
  return {error == cudaErrorMemoryAllocation ? BATCHEIG_ERROR_OUT_OF_MEMORY : BATCHEIG_ERROR_INTERNAL,
          cudaGetErrorString(error)};
}

cudaStream_t as_stream(void* handle) { return static_cast<cudaStream_t>(handle); }

class CudaRuntime final : public Runtime {
 public:
  [[nodiscard]] int device_count() const override {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
  }

  [[nodiscard]] Outcome select_device(int ordinal) const override { return outcome_of(cudaSetDevice(ordinal)); }

  Outcome allocate(std::size_t bytes, bool pinned, void** memory) const override {
    return outcome_of(pinned ? cudaHostAlloc(memory, bytes, cudaHostAllocPortable) : cudaMalloc(memory, bytes));
  }

  Outcome free(void* memory, bool pinned) const override {
    return outcome_of(pinned ? cudaFreeHost(memory) : cudaFree(memory));
  }

  Outcome copy(std::byte* to, const std::byte* from, Lines lines, void* stream) const override {
    if (lines.count == 1) {
      return outcome_of(cudaMemcpyAsync(to, from, lines.width, cudaMemcpyDefault, as_stream(stream)));
    }
    return outcome_of(cudaMemcpy2DAsync(to, lines.to_pitch, from, lines.from_pitch, lines.width, lines.count,
                                        cudaMemcpyDefault, as_stream(stream)));
  }

  /// A blocking stream, so that a call without a stream comes after everything that was queued before it.
  Outcome create_stream(void** stream) const override {
    cudaStream_t created = nullptr;
    const cudaError_t error = cudaStreamCreate(&created);
    *stream = created;
    return outcome_of(error);
  }

  Outcome destroy_stream(void* stream) const override {
    return stream == nullptr ? Outcome{} : outcome_of(cudaStreamDestroy(as_stream(stream)));
  }

  Outcome synchronize(void* stream) const override {
    return outcome_of(stream == nullptr ? cudaDeviceSynchronize() : cudaStreamSynchronize(as_stream(stream)));
  }
};

}  // namespace

const Runtime& cuda_runtime() {
  static const CudaRuntime runtime;
  return runtime;
}

}  // namespace batcheig::fortran
