// The scalar types as the kernels and the copies see them.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/scalar.hpp"
#include "kernels/complex.hpp"

namespace batcheig::cuda {

template <class T>
using KernelScalar = std::conditional_t<core::is_complex<T>, kernels::Complex<Real<T>>, T>;

/// Enough of a type for code that only moves it.
struct ScalarSize {
  std::size_t entry = 0;
  std::size_t real = 0;
};

template <class T>
inline constexpr ScalarSize scalar_size{.entry = sizeof(T), .real = sizeof(kernels::Real<T>)};

inline ScalarSize size_of(core::ScalarType scalar) {
  return core::with_scalar_type(scalar, []<class T>(T /*type*/) { return scalar_size<KernelScalar<T>>; });
}

}  // namespace batcheig::cuda
