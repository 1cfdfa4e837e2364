// Operations on one element, alike for real and complex types.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

#include "core/scalar.hpp"

namespace batcheig::cpu {

/// Unlike std::conj, keeps a real number real.
template <class T>
T conjugate(T x) {
  if constexpr (core::is_complex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

/// Without the recovery of infinities that makes the product of std::complex a function call.
template <class T>
T product(T x, T y) {
  if constexpr (core::is_complex<T>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

/// x 2^exponent, where the power itself need not be representable.
template <class T>
T times_power_of_two(T x, int exponent) {
  if constexpr (core::is_complex<T>) {
    return {std::scalbn(x.real(), exponent), std::scalbn(x.imag(), exponent)};
  } else {
    return std::scalbn(x, exponent);
  }
}

template <class T>
Real<T> largest_part(T x) {
  return std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
}

template <class T>
bool is_finite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

template <class T>
bool all_finite(const T* array, Index count) {
  return std::all_of(array, array + count, is_finite<T>);
}

}  // namespace batcheig::cpu
