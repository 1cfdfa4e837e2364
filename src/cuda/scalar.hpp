// From a core::ScalarType to the kernels' type of that name.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/task.hpp"
#include "kernels/complex.hpp"

namespace batcheig::cuda {

/// Calls `function` with a value of the type.
template <class Function>
auto with_scalar(core::ScalarType scalar, Function function) {
  if (scalar == core::ScalarType::float32) return function(float{});
  if (scalar == core::ScalarType::float64) return function(double{});
  if (scalar == core::ScalarType::complex64) return function(kernels::Complex<float>{});
  return function(kernels::Complex<double>{});
}

/// Enough of a type for code that only moves it.
struct ScalarSize {
  std::size_t entry = 0;
  std::size_t real = 0;
};

template <class T>
inline constexpr ScalarSize scalar_size{.entry = sizeof(T), .real = sizeof(kernels::Real<T>)};

inline ScalarSize size_of(core::ScalarType scalar) {
  return with_scalar(scalar, []<class T>(T /*type*/) { return scalar_size<T>; });
}

}  // namespace batcheig::cuda
