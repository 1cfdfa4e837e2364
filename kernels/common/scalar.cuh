// Arithmetic that reads the same for real and complex numbers.
#pragma once

#include <cfloat>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>

#include "kernels/complex.hpp"
#include "kernels/hardware/hardware.cuh"

namespace batcheig::kernels {

template <class R>
struct Limits;
template <>
struct Limits<float> {
  using Bits = std::uint32_t;
  static constexpr int fraction_bits = FLT_MANT_DIG - 1;
  static constexpr int largest_exponent = FLT_MAX_EXP - 1;
  static constexpr float epsilon = FLT_EPSILON;
  static constexpr float root_epsilon = 0x1p-12F;
  static constexpr float smallest = FLT_MIN;
  static constexpr float largest = FLT_MAX;
};
template <>
struct Limits<double> {
  using Bits = std::uint64_t;
  static constexpr int fraction_bits = DBL_MANT_DIG - 1;
  static constexpr int largest_exponent = DBL_MAX_EXP - 1;
  static constexpr double epsilon = DBL_EPSILON;
  static constexpr double root_epsilon = 0x1p-26;
  static constexpr double smallest = DBL_MIN;
  static constexpr double largest = DBL_MAX;
};

template <class R>
BATCHEIG_DEVICE Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
BATCHEIG_DEVICE Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
BATCHEIG_DEVICE Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}
template <class R>
BATCHEIG_DEVICE Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class R>
BATCHEIG_DEVICE Complex<R> operator*(Complex<R> a, R b) {
  return {a.re * b, a.im * b};
}

template <class T>
BATCHEIG_DEVICE T from_real(Real<T> x) {
  if constexpr (is_complex<T>)
    return {x, 0};
  else
    return x;
}

template <class T>
BATCHEIG_DEVICE Real<T> real(T x) {
  if constexpr (is_complex<T>)
    return x.re;
  else
    return x;
}

template <class T>
BATCHEIG_DEVICE Real<T> imag(T x) {
  if constexpr (is_complex<T>)
    return x.im;
  else
    return 0;
}

template <class T>
BATCHEIG_DEVICE T conj(T x) {
  if constexpr (is_complex<T>)
    return {x.re, -x.im};
  else
    return x;
}

/// Applies a real function to each part.
template <class T, class Function>
BATCHEIG_DEVICE T map_parts(T x, Function function) {
  if constexpr (is_complex<T>)
    return {function(x.re), function(x.im)};
  else
    return function(x);
}

/// sum += a b, ordered so that every product fuses with an addition.
template <class T>
BATCHEIG_DEVICE void add_product(T& sum, T a, T b) {
  if constexpr (is_complex<T>)
    sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
  else
    sum += a * b;
}

template <class T>
BATCHEIG_DEVICE void subtract_product(T& sum, T a, T b) {
  add_product(sum, -a, b);
}

/// x a + y b. Left to itself, the compiler may fuse either product, and not the same one in every kernel.
template <class T>
BATCHEIG_DEVICE T combination(T x, Real<T> a, T y, Real<T> b) {
  if constexpr (is_complex<T>)
    return {combination(x.re, a, y.re, b), combination(x.im, a, y.im, b)};
  else
    return std::fma(y, b, x * a);
}

/// The real part of conj(a) b.
template <class T>
BATCHEIG_DEVICE Real<T> real_dot(T a, T b) {
  if constexpr (is_complex<T>)
    return a.re * b.re + a.im * b.im;
  else
    return a * b;
}

template <class T>
BATCHEIG_DEVICE Real<T> abs_squared(T x) {
  return real_dot(x, x);
}

template <class T>
BATCHEIG_DEVICE bool is_finite(T x) {
  return std::fabs(real(x)) <= Limits<Real<T>>::largest && std::fabs(imag(x)) <= Limits<Real<T>>::largest;
}

template <class T>
BATCHEIG_DEVICE T not_a_number() {
  return map_parts(T{}, [](Real<T>) { return static_cast<Real<T>>(NAN); });
}

/// std::bit_cast is host code to nvcc.
template <class To, class From>
BATCHEIG_DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to{};
  memcpy(&to, &from, sizeof(To));
  return to;
}

// The library's ldexp and ilogb branch, and unrolled over a matrix in registers they overflow the instruction cache.

/// The exponent as it is stored: largest_exponent + 1 for NaN and Inf, -largest_exponent for subnormals and zero.
template <std::floating_point R>
BATCHEIG_DEVICE int stored_exponent(R x) {
  const auto bits = bit_cast<typename Limits<R>::Bits>(x);
  constexpr int bias = Limits<R>::largest_exponent;
  return (static_cast<int>(bits >> Limits<R>::fraction_bits) & (2 * bias + 1)) - bias;
}

/// The normal number nearest to two to this power.
template <std::floating_point R>
BATCHEIG_DEVICE R power_of_two(int exponent) {
  constexpr int bias = Limits<R>::largest_exponent;
  const int clamped = exponent > bias ? bias : exponent < 1 - bias ? 1 - bias : exponent;
  return bit_cast<R>(static_cast<typename Limits<R>::Bits>(clamped + bias) << Limits<R>::fraction_bits);
}

/// Exact whenever x and the result are normal.
template <class T>
BATCHEIG_DEVICE T times_power_of_two(T x, int exponent) {
  const int half = exponent >> 1;
  return x * power_of_two<Real<T>>(half) * power_of_two<Real<T>>(exponent - half);
}

// These two are good to an ulp for normal arguments and results, at a third of the latency of the IEEE operations.

template <std::floating_point R>
BATCHEIG_DEVICE R reciprocal(R x) {
  const R rough = hw::rough_reciprocal(x);
  const R error = 1 - x * rough;
  return rough + rough * (error + error * error);
}

template <std::floating_point R>
BATCHEIG_DEVICE R inverse_root(R x) {
  const R rough = hw::rough_inverse_root(x);
  const R error = 1 - x * rough * rough;
  return rough + rough * error * (R(0.5) + R(0.375) * error);
}

}  // namespace batcheig::kernels
