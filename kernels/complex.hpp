// The four scalar types as kernels store them.
#pragma once

#include <type_traits>

#ifdef __CUDACC__
#define BATCHEIG_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define BATCHEIG_HOST_DEVICE inline
#endif

/// Applies a macro to each scalar type, for explicit instantiation.
#define BATCHEIG_FOR_EACH_SCALAR(apply) apply(float) apply(double) apply(Complex<float>) apply(Complex<double>)

namespace batcheig::kernels {

/// Laid out as std::complex, but aligned so that one instruction loads it.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;

template <class T>
struct RealOf {
  using type = T;
};
template <class R>
struct RealOf<Complex<R>> {
  using type = R;
};
template <class T>
using Real = typename RealOf<T>::type;

}  // namespace batcheig::kernels
