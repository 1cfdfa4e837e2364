// Between the four scalar types and their run-time tags.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <type_traits>

#include "batcheig/types.hpp"
#include "core/stack.hpp"

/// For explicit instantiations.
#define BATCHEIG_FOR_EACH_HOST_SCALAR(X) X(float) X(double) X(std::complex<float>) X(std::complex<double>)

namespace batcheig::core {

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

template <class T>
inline constexpr ScalarType scalar_type_of = std::is_same_v<Real<T>, float>
                                                 ? (is_complex<T> ? ScalarType::complex64 : ScalarType::float32)
                                                 : (is_complex<T> ? ScalarType::complex128 : ScalarType::float64);

constexpr const char* name_of(ScalarType scalar) {
  return std::array{"float32", "float64", "complex64", "complex128"}[static_cast<std::size_t>(scalar)];
}

constexpr bool is_complex_type(ScalarType scalar) { return scalar >= ScalarType::complex64; }
constexpr bool is_double_type(ScalarType scalar) {
  return scalar == ScalarType::float64 || scalar == ScalarType::complex128;
}

/// Enough of a type for code that only moves it, in bytes.
struct ScalarSize {
  std::size_t entry = 0;
  std::size_t real = 0;
};

constexpr ScalarSize size_of(ScalarType scalar) {
  const std::size_t real = is_double_type(scalar) ? sizeof(double) : sizeof(float);
  return {.entry = is_complex_type(scalar) ? 2 * real : real, .real = real};
}

/// Calls `function` with a zero of the type that `scalar` names.
template <class Function>
auto with_scalar_type(ScalarType scalar, Function&& function) {
  switch (scalar) {
    case ScalarType::float32:
      return function(float{});
    case ScalarType::float64:
      return function(double{});
    case ScalarType::complex64:
      return function(std::complex<float>{});
    case ScalarType::complex128:
      break;
  }
  return function(std::complex<double>{});
}

}  // namespace batcheig::core
