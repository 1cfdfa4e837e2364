// For the files that call CUDA: its errors as exceptions, and the driver's functions that the runtime API lacks.
#pragma once

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <string>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda::runtime {

inline std::string text_of(cudaError_t error) {
  return std::string(cudaGetErrorName(error)) + ": " + cudaGetErrorString(error);
}

inline void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  const std::string text = call + (": " + text_of(error));
  if (error == cudaErrorMemoryAllocation) throw OutOfMemory(text);
  if (error == cudaErrorDevicesUnavailable) throw Error(text + "; another process may hold it in exclusive mode");
  throw Error(text);
}

template <class Function>
Function driver_function(const char* name) noexcept {
  constexpr unsigned cuda_12 = 12000;
  void* address = nullptr;
  const cudaError_t error = cudaGetDriverEntryPointByVersion(name, &address, cuda_12, cudaEnableDefault, nullptr);
  return error == cudaSuccess ? reinterpret_cast<Function>(address) : nullptr;
}

#define BATCHEIG_DRIVER_FUNCTION(member, name, version) \
  PFN_##name##_v##version member = driver_function<PFN_##name##_v##version>(#name)

/// Looked up, so that the library loads where there is no libcuda. Unlike the runtime's, these create no context.
struct Driver {
  BATCHEIG_DRIVER_FUNCTION(get_context, cuCtxGetCurrent, 4000);
  BATCHEIG_DRIVER_FUNCTION(set_context, cuCtxSetCurrent, 4000);
  BATCHEIG_DRIVER_FUNCTION(device_of_context, cuCtxGetDevice, 2000);
  BATCHEIG_DRIVER_FUNCTION(context_of_stream, cuStreamGetCtx, 9020);
  BATCHEIG_DRIVER_FUNCTION(describe_pointer, cuPointerGetAttributes, 7000);
  BATCHEIG_DRIVER_FUNCTION(is_capturing, cuStreamIsCapturing, 10000);
  BATCHEIG_DRIVER_FUNCTION(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010);
  BATCHEIG_DRIVER_FUNCTION(retain_context, cuDevicePrimaryCtxRetain, 7000);
  BATCHEIG_DRIVER_FUNCTION(release_context, cuDevicePrimaryCtxRelease, 11000);

  /// Any driver that the runtime accepts has all of them.
  [[nodiscard]] bool present() const { return get_context != nullptr; }
};

#undef BATCHEIG_DRIVER_FUNCTION

inline const Driver& driver() noexcept {
  static const Driver once;
  return once;
}

inline cudaStream_t as_stream(void* handle) { return static_cast<cudaStream_t>(handle); }

}  // namespace batcheig::cuda::runtime
