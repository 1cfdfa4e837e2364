#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <bit>
#include <cstring>
#include <initializer_list>
#include <map>
#include <memory>
#include <tuple>

#include "blas.hpp"
#include "core/scalar.hpp"

namespace batcheig::fortran::cublas {
namespace {

/// The one of the s, d, c and z variants that serves T.
template <class T>
constexpr auto routine(auto... sdcz) {
  return std::get<static_cast<std::size_t>(core::scalar_type_of<T>)>(std::tuple{sdcz...});
}

/// cuBLAS's name for T.
template <class T>
using Native = decltype(routine<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Native<T> native(std::complex<double> value) {
  return std::bit_cast<Native<T>>(narrow<T>(value));
}

cublasOperation_t native(Op op) { return static_cast<cublasOperation_t>(op); }

Outcome outcome_of(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return {};
  return {status == CUBLAS_STATUS_ALLOC_FAILED ? BATCHEIG_ERROR_OUT_OF_MEMORY : BATCHEIG_ERROR_INTERNAL,
          cublasGetStatusString(status)};
}

struct DestroyHandle {
  void operator()(cublasHandle_t handle) const { cublasDestroy(handle); }
};

/// A kernel that is given a host array would break the CUDA context for good.
bool is_on(int device, const View& x) {
  if (x.rows == 0 || x.columns == 0) return true;
  cudaPointerAttributes where{};
  if (cudaPointerGetAttributes(&where, x.data) != cudaSuccess) return false;
  return where.type == cudaMemoryTypeManaged || (where.type == cudaMemoryTypeDevice && where.device == device);
}

cublasStatus_t handle_for(int device, void* stream, cublasHandle_t& handle) {
  thread_local std::map<int, std::unique_ptr<cublasContext, DestroyHandle>> handles;
  auto& kept = handles[device];
  if (!kept) {
    if (const cublasStatus_t status = cublasCreate(&handle); status != CUBLAS_STATUS_SUCCESS) return status;
    kept.reset(handle);
  }
  handle = kept.get();
  return cublasSetStream(handle, static_cast<cudaStream_t>(stream));
}

/// Calls call(handle, T{}) with this thread's handle for the current device.
Outcome run(batcheig_scalar scalar, std::initializer_list<View> arrays, void* stream, const auto& call) {
  int device = 0;
  if (const cudaError_t error = cudaGetDevice(&device); error != cudaSuccess) {
    return {BATCHEIG_ERROR_INTERNAL, cudaGetErrorString(error)};
  }
  for (const View& array : arrays) {
    if (!is_on(device, array)) return misuse("an array is not in the memory of the selected GPU");
  }
  cublasHandle_t handle = nullptr;
  if (const Outcome outcome = outcome_of(handle_for(device, stream, handle)); outcome.failed()) return outcome;
  return outcome_of(with_type(scalar, [&](auto zero) { return call(handle, zero); }));
}

}  // namespace

Outcome gemm(const Operands& x, void* stream) {
  return run(x.scalar, {x.a, x.b, x.c}, stream, [&]<class T>(cublasHandle_t handle, T) {
    using N = Native<T>;
    const N alpha = native<T>(x.alpha);
    const N beta = native<T>(x.beta);
    return routine<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched, cublasCgemmStridedBatched,
                      cublasZgemmStridedBatched)(handle, native(x.op_a), native(x.op_b), x.m(), x.n(), x.k(), &alpha,
                                                 x.a.plane<N>(0), x.a.ld(), x.a.stride(), x.b.plane<N>(0), x.b.ld(),
                                                 x.b.stride(), &beta, x.c.plane<N>(0), x.c.ld(), x.c.stride(),
                                                 static_cast<int>(x.c.planes));
  });
}

Outcome geam(const Operands& x, void* stream) {
  return run(x.scalar, {x.a, x.b, x.c}, stream, [&]<class T>(cublasHandle_t handle, T) {
    using N = Native<T>;
    const N alpha = native<T>(x.alpha);
    const N beta = native<T>(x.beta);
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (std::int64_t k = 0; k < x.c.planes && status == CUBLAS_STATUS_SUCCESS; ++k) {
      status = routine<T>(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam)(
          handle, native(x.op_a), native(x.op_b), x.m(), x.n(), &alpha, x.a.plane<N>(k), x.a.ld(), &beta,
          x.b.plane<N>(k), x.b.ld(), x.c.plane<N>(k), x.c.ld());
    }
    return status;
  });
}

Outcome dot(batcheig_scalar scalar, const View& x, const View& y, void* result, void* stream) {
  return run(scalar, {x, y}, stream, [&]<class T>(cublasHandle_t handle, T) {
    using N = Native<T>;
    N sum{};  // More strictly aligned than a Fortran complex.
    const cublasStatus_t status = routine<T>(cublasSdot, cublasDdot, cublasCdotc, cublasZdotc)(
        handle, static_cast<int>(x.rows), x.plane<N>(0), x.increment(), y.plane<N>(0), y.increment(), &sum);
    std::memcpy(result, &sum, sizeof sum);
    return status;
  });
}

}  // namespace batcheig::fortran::cublas
