// Calling the CUDA runtime, cuBLAS and cuSOLVER: errors, scalar types and handles.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "scalar.hpp"

namespace bench::cuda {

inline void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or the next kernel launch would report it as its own.
  throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(error));
}

inline void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(call) + ": " + cublasGetStatusString(status));
}

inline void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(call) + ": cuSOLVER status " + std::to_string(status));
}

/// CUDA's name for T.
template <class T>
using Native = decltype(for_scalar<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Native<T> native_constant(Real<T> value) {
  if constexpr (is_complex<T>) {
    return {value, 0};
  } else {
    return value;
  }
}

template <class T>
Native<T>* native(T* data) {
  return static_cast<Native<T>*>(static_cast<void*>(data));
}

template <class T>
inline constexpr cudaDataType data_type = for_scalar<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

template <class T>
inline constexpr cublasOperation_t adjoint = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;

/// Owns what `create` makes, until `destroy`.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle, class Status>
Owned<Handle> make_owned(Status (*create)(Handle*), Status (*destroy)(Handle), const char* call) {
  Handle handle = nullptr;
  check(create(&handle), call);
  return {handle, destroy};
}

inline Owned<cudaStream_t> make_stream() {
  return make_owned(
      +[](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); }, cudaStreamDestroy,
      "cudaStreamCreateWithFlags");
}

}  // namespace bench::cuda
