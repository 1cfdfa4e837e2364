// The scalar types as the kernels see them.
#pragma once

#include <type_traits>

#include "core/scalar.hpp"
#include "kernels/complex.hpp"

namespace batcheig::cuda {

template <class T>
using KernelScalar = std::conditional_t<core::is_complex<T>, kernels::Complex<Real<T>>, T>;

/// Calls `function` with a zero of the kernels' type that `scalar` names.
template <class Function>
auto with_kernel_type(core::ScalarType scalar, Function&& function) {
  return core::with_scalar_type(scalar, [&]<class T>(T /*type*/) { return function(KernelScalar<T>{}); });
}

}  // namespace batcheig::cuda
