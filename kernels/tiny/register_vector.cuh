// A whole vector in the registers of one lane, and what that lane can do to it without the others.
#pragma once

#include <type_traits>

#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// z, of which the first n entries are in use. Every loop is unrolled, so that no index depends on n.
template <class Class, class T>
struct RegisterVector {
  T entry[Class::order];
  int n;

  template <class Element>
  BATCHEIG_DEVICE RegisterVector(Interleaved<Class, Element> from, int size) : n(size) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Class::order; ++i) {
      const Element x = i < n ? from[i] : Element{};
      if constexpr (std::is_same_v<Element, T>)
        entry[i] = x;
      else
        entry[i] = from_real<T>(x);
    }
  }

  BATCHEIG_DEVICE void store(Interleaved<Class, T> to) const {
    BATCHEIG_UNROLL
    for (int i = 0; i < Class::order; ++i) {
      if (i < n) to[i] = entry[i];
    }
  }

  /// x^H z over the first `count` entries, in two chains that overlap.
  [[nodiscard]] BATCHEIG_DEVICE T dot(Interleaved<Class, T> x, int count) const {
    T sums[2] = {};
    BATCHEIG_UNROLL
    for (int i = 0; i < count; ++i) add_product(sums[i % 2], conj(x[i]), entry[i]);
    return sums[0] + sums[1];
  }

  /// z += x factor over the first `count` entries.
  BATCHEIG_DEVICE void add_multiple(Interleaved<Class, T> x, int count, T factor) {
    BATCHEIG_UNROLL
    for (int i = 0; i < count; ++i) add_product(entry[i], x[i], factor);
  }

  /// z = Q z, for a z that is still real.
  BATCHEIG_DEVICE void apply_reflectors(Packed<Class, T> reflectors) {
    if (is_complex<T> && n > 1) entry[0] = reflectors(0, 1) * real(entry[0]);
    BATCHEIG_UNROLL
    for (int k = 2; k < Class::order; ++k) {
      if (k < n) add_multiple(reflectors.column(k), k, -(reflectors(k, k) * dot(reflectors.column(k), k)));
    }
  }

  /// z = U z.
  BATCHEIG_DEVICE void multiply(Packed<Class, T> u) {
    BATCHEIG_UNROLL
    for (int k = 0; k < Class::order; ++k) {
      if (k >= n) continue;
      add_multiple(u.column(k), k, entry[k]);
      entry[k] = entry[k] * real(u(k, k));
    }
  }

  /// z = U^H z.
  BATCHEIG_DEVICE void multiply_by_adjoint(Packed<Class, T> u) {
    BATCHEIG_UNROLL
    for (int k = Class::order - 1; k >= 0; --k) {
      if (k < n) entry[k] = dot(u.column(k), k + 1);
    }
  }

  /// z = U^-1 z.
  BATCHEIG_DEVICE void solve(Packed<Class, T> u, Interleaved<Class, Real<T>> inverse_diagonal) {
    BATCHEIG_UNROLL
    for (int k = Class::order - 1; k >= 0; --k) {
      if (k >= n) continue;
      entry[k] = entry[k] * inverse_diagonal[k];
      add_multiple(u.column(k), k, -entry[k]);
    }
  }

  /// z = U^-H z.
  BATCHEIG_DEVICE void solve_with_adjoint(Packed<Class, T> u, Interleaved<Class, Real<T>> inverse_diagonal) {
    BATCHEIG_UNROLL
    for (int k = 0; k < Class::order; ++k) {
      if (k < n) entry[k] = (entry[k] - dot(u.column(k), k)) * inverse_diagonal[k];
    }
  }
};

}  // namespace batcheig::kernels::tiny
