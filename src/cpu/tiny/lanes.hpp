// Numbers of several problems at once, one in each lane of a vector.
//
// Throughout this folder V is a vector of reals, and E is the type of a matrix entry: V or Complex<V>. The order n is
// an int, or a std::integral_constant so that the loops unroll.
#pragma once

#include "cpu/tiny/target.hpp"

namespace batcheig::cpu::tiny {

template <class V>
using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

/// The result of a comparison: all of a lane's bits are set where it holds.
template <class V>
using Mask = decltype(std::declval<V>() < std::declval<V>());

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(Lane<V>);

template <class V>
V broadcast(Lane<V> x) {
  return x - V{};
}

template <class V>
Mask<V> bits_of(V x) {
  return reinterpret_cast<Mask<V>>(x);
}

template <class V>
V select(Mask<V> mask, V chosen, V otherwise) {
  return reinterpret_cast<V>((mask & bits_of(chosen)) | (~mask & bits_of(otherwise)));
}

template <class M>
bool any(M mask) {
#ifdef __x86_64__
  if constexpr (sizeof(M) == 64) {
    return _mm512_test_epi32_mask(reinterpret_cast<__m512i>(mask), reinterpret_cast<__m512i>(mask)) != 0;
  } else if constexpr (sizeof(M) == 32) {
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>(mask)) != 0;
  } else {
    return _mm_movemask_epi8(reinterpret_cast<__m128i>(mask)) != 0;
  }
#else
  Lane<M> found = 0;
  for (int lane = 0; lane < lane_count<M>; ++lane) found |= mask[lane];
  return found != 0;
#endif
}

template <class V>
V sqrt(V x) {
#ifdef __x86_64__
  if constexpr (sizeof(Lane<V>) == sizeof(float)) {
    if constexpr (sizeof(V) == 64) return _mm512_maskz_sqrt_ps(0xFFFF, x);
    if constexpr (sizeof(V) == 32) return _mm256_sqrt_ps(x);
    if constexpr (sizeof(V) == 16) return _mm_sqrt_ps(x);
  } else {
    if constexpr (sizeof(V) == 64) return _mm512_maskz_sqrt_pd(0xFF, x);
    if constexpr (sizeof(V) == 32) return _mm256_sqrt_pd(x);
    if constexpr (sizeof(V) == 16) return _mm_sqrt_pd(x);
  }
#else
  for (int lane = 0; lane < lane_count<V>; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
#endif
}

/// 1 / sqrt(x), for a normal x. The root and the quotient do not wait for each other.
template <class V>
V inverse_sqrt(V x) {
#ifdef __x86_64__
  // Both are slow in AVX-512, so there the series of (1 - h)^(-1/2) corrects an estimate y of 14 bits.
  if constexpr (sizeof(V) == 64 && sizeof(Lane<V>) == sizeof(float)) {
    const V y = _mm512_maskz_rsqrt14_ps(0xFFFF, x);
    return y + y / 2 * (1 - x * y * y);
  } else if constexpr (sizeof(V) == 64) {
    const V y = _mm512_maskz_rsqrt14_pd(0xFF, x);
    const V h = 1 - x * y * y;
    return y + y * h * (0.5 + 0.375 * h + h * h * 0.3125);
  }
#endif
  return sqrt(x) * (1 / x);
}

template <class V>
V copysign(V magnitude, V sign) {
  return select(bits_of(-V{}), sign, magnitude);
}

template <class V>
V abs(V x) {
  return copysign(x, V{});
}

template <class V>
V max(V x, V y) {
  return x > y ? x : y;
}

template <class V>
V min(V x, V y) {
  return x < y ? x : y;
}

/// A subscript on the vector itself would read and write all of it.
template <class V>
Lane<V>& lane_of(V& x, int lane) {
  return reinterpret_cast<Lane<V>*>(&x)[lane];
}

// Each function from here on has a real and a complex form.

template <class V>
struct Complex {
  V re;
  V im;
};

template <class E>
inline constexpr bool is_complex = std::is_class_v<E>;

template <class V>
V real(V x) {
  return x;
}

template <class V>
V real(Complex<V> x) {
  return x.re;
}

template <class E>
using RealOf = decltype(real(std::declval<E>()));

template <class E>
E from_real(RealOf<E> x) {
  if constexpr (is_complex<E>) {
    return {x, RealOf<E>{}};
  } else {
    return x;
  }
}

template <class E>
E conj(E x) {
  if constexpr (is_complex<E>) x.im = -x.im;
  return x;
}

template <class V>
Complex<V> operator-(Complex<V> x) {
  return {-x.re, -x.im};
}

template <class V>
Complex<V> operator+(Complex<V> x, Complex<V> y) {
  return {x.re + y.re, x.im + y.im};
}

template <class V>
Complex<V> operator*(Complex<V> x, V y) {
  return {x.re * y, x.im * y};
}

template <class V>
Complex<V> operator*(Complex<V> x, Complex<V> y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

template <class V>
Complex<V> operator/(Complex<V> x, V y) {
  return {x.re / y, x.im / y};
}

/// sum + x y, in an order that makes every operation a multiply-add.
template <class E>
E multiply_add(E x, E y, E sum) {
  if constexpr (is_complex<E>) {
    return {sum.re + x.re * y.re - x.im * y.im, sum.im + x.re * y.im + x.im * y.re};
  } else {
    return sum + x * y;
  }
}

/// The real part of conj(x) y.
template <class E>
RealOf<E> real_inner(E x, E y) {
  return real(conj(x) * y);
}

/// For an x whose square is in range.
template <class E>
E inverse(E x) {
  if constexpr (is_complex<E>) {
    return conj(x) * (1 / real_inner(x, x));
  } else {
    return 1 / x;
  }
}

template <class V>
Complex<V> select(Mask<V> mask, Complex<V> chosen, Complex<V> otherwise) {
  return {select(mask, chosen.re, otherwise.re), select(mask, chosen.im, otherwise.im)};
}

template <class E>
RealOf<E> largest_part(E x) {
  if constexpr (is_complex<E>) {
    return max(abs(x.re), abs(x.im));
  } else {
    return abs(x);
  }
}

template <class E>
Mask<RealOf<E>> is_finite(E x) {
  if constexpr (is_complex<E>) {
    return is_finite(x.re) & is_finite(x.im);
  } else {
    return abs(x) <= std::numeric_limits<Lane<E>>::max();
  }
}

}  // namespace batcheig::cpu::tiny
