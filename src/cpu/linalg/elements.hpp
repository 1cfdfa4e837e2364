// Operations on one element, alike for real and complex types.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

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

/// The IEEE 754 layout of R. Using it saves a call into the maths library for each entry of a matrix.
template <class R>
struct Encoding {
  using Bits = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<R>::digits - 1;
  static constexpr int bias = std::numeric_limits<R>::max_exponent - 1;
};

/// std::ilogb, for a finite positive x.
template <class R>
int binary_exponent(R x) {
  using E = Encoding<R>;
  const auto biased = static_cast<int>(std::bit_cast<typename E::Bits>(x) >> E::fraction_bits);
  return biased == 0 ? std::ilogb(x) : biased - E::bias;
}

template <class R>
constexpr bool is_normal_exponent(int exponent) {
  return -Encoding<R>::bias < exponent && exponent <= Encoding<R>::bias;
}

/// For an exponent that a normal number can have.
template <class R>
R power_of_two(int exponent) {
  using E = Encoding<R>;
  return std::bit_cast<R>(static_cast<typename E::Bits>(exponent + E::bias) << E::fraction_bits);
}

/// x 2^exponent, where the power itself need not be representable.
template <class T>
T times_power_of_two(T x, int exponent) {
  if (is_normal_exponent<Real<T>>(exponent)) return x * power_of_two<Real<T>>(exponent);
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

/// Only the largest exponent carries into the sign when one is added. Unlike a comparison, that vectorises everywhere.
template <class T>
bool all_finite(const T* array, Index count) {
  using R = Real<T>;
  using Bits = typename Encoding<R>::Bits;
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<R>::infinity());
  constexpr auto one = std::bit_cast<Bits>(std::numeric_limits<R>::min());
  const auto* const parts = reinterpret_cast<const R*>(array);
  Bits sums = 0;
  for (Index i = 0; i < count * (core::is_complex<T> ? 2 : 1); ++i)
    sums |= (std::bit_cast<Bits>(parts[i]) & exponent) + one;
  return !std::signbit(std::bit_cast<R>(sums));
}

}  // namespace batcheig::cpu
