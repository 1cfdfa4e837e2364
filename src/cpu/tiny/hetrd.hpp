// C = Q T Q^H by Householder's method, as in LAPACK's hetd2. T is real, with the diagonal d and the subdiagonal e.
//
// Q is a product of n - 2 reflectors I - tau v v^H, and of a phase in the last row that makes the last of e real. They
// replace C below its diagonal, with tau in the place of v's leading one.
#pragma once

#include "cpu/tiny/scaling.hpp"

namespace batcheig::cpu::tiny {

template <class E, class Order>
class Householder {
  using V = RealOf<E>;

 public:
  Householder() = default;
  Householder(BumpAllocator& allocator, Order n) : c_(LowerTriangle<E, Order>::take(allocator, n)), n_(n) {}

  /// To be filled with C, and normalised.
  [[nodiscard]] LowerTriangle<E, Order> c() const { return c_; }

  void hetrd(V* d, V* e) {
    for (int k = 0; k < n_ - 2; ++k) {
      const E tau = make_reflector(k, e[k]);
      reflect_trailing_matrix(k, tau);
      subdiagonal(k) = tau;
    }
    if (n_ > 1) e[n_ - 2] = take_out_phase(subdiagonal(n_ - 2));
    for (int k = 0; k < n_; ++k) d[k] = real(c_.column(k)[k]);
  }

  /// Y = Q Y.
  void unmtr(Panel<E>& y) const {
    if (is_complex<E> && n_ > 1) {
      for (E& entry : y.rows[n_ - 1]) entry = entry * subdiagonal(n_ - 2);
    }
    for (int k = n_ - 3; k >= 0; --k) reflect(k, y);
  }

 private:
  static constexpr int width = Panel<E>::width;

  [[nodiscard]] E& subdiagonal(int k) const { return c_.column(k)[k + 1]; }

  /// Replaces column k, below the diagonal, by v, and returns tau. The reflector leaves only `coupling` there.
  E make_reflector(int k, V& coupling) {
    E* const v = c_.column(k);
    const E alpha = v[k + 1];
    V rest{};
    if constexpr (is_complex<E>) rest = alpha.im * alpha.im;
    for (int i = k + 2; i < n_; ++i) rest += real_inner(v[i], v[i]);
    const Mask<V> needed = rest > negligible_square<V>;

    const V beta = -copysign(sqrt(real(alpha) * real(alpha) + rest), real(alpha));
    const E pivot = alpha + from_real<E>(-beta);
    const E reciprocal = select(needed, inverse(pivot), E{});
    v[k + 1] = from_real<E>(broadcast<V>(1));
    for (int i = k + 2; i < n_; ++i) v[i] = v[i] * reciprocal;
    coupling = select(needed, beta, real(alpha));
    return select(needed, -pivot / beta, E{});
  }

  /// C -= v w^H + w v^H, where w = tau C v - |tau|^2 (v^H C v) v / 2.
  void reflect_trailing_matrix(int k, E tau) {
    const E* const v = c_.column(k);
    E w[tiny_limit];
    hemv(k + 1, c_, v, w);
    V quadratic{};
    for (int i = k + 1; i < n_; ++i) quadratic += real_inner(v[i], w[i]);
    const V along_v = real_inner(tau, tau) / -2 * quadratic;
    for (int i = k + 1; i < n_; ++i) w[i] = multiply_add(tau, w[i], v[i] * along_v);
    her2(k + 1, v, w, c_);
  }

  /// Replaces a complex entry by its phase, and returns the real factor that is left.
  static V take_out_phase(E& entry) {
    if constexpr (is_complex<E>) {
      const V square = real_inner(entry, entry);
      const V modulus = sqrt(square);
      entry = select(square > negligible_square<V>, entry * (1 / modulus), from_real<E>(broadcast<V>(1)));
      return modulus;
    } else {
      return entry;
    }
  }

  void reflect(int k, Panel<E>& y) const {
    const E* const v = c_.column(k);
    E sums[width];
    for (int c = 0; c < width; ++c) sums[c] = y.rows[k + 1][c];
    for (int i = k + 2; i < n_; ++i) {
      for (int c = 0; c < width; ++c) sums[c] = multiply_add(conj(v[i]), y.rows[i][c], sums[c]);
    }
    for (int c = 0; c < width; ++c) {
      sums[c] = -subdiagonal(k) * sums[c];
      y.rows[k + 1][c] = y.rows[k + 1][c] + sums[c];
    }
    for (int i = k + 2; i < n_; ++i) {
      const E entry = v[i];
      for (int c = 0; c < width; ++c) y.rows[i][c] = multiply_add(entry, sums[c], y.rows[i][c]);
    }
  }

  LowerTriangle<E, Order> c_;
  Order n_;
};

}  // namespace batcheig::cpu::tiny
