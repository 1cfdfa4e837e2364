// hetrd for small orders, which leaves its results where LAPACK's does.
//
// LAPACK calls the level 2 BLAS for each column, and OpenBLAS takes a process-wide lock in those calls. At these orders
// that is every microsecond or two, so threads that solve different problems would spend their time waiting for each
// other.
#pragma once

#include <algorithm>
#include <complex>

#include "cpu/elements.hpp"
#include "cpu/lapack.hpp"

namespace batcheig::cpu {

inline constexpr int small_hetrd_limit = 64;

/// C = H^H C H with H = I - tau v v^H, on the lower triangle of order m. `w` is room for m elements.
template <class T>
void reflect_both_sides(Index m, T* c, Index ld, const T* v, T tau, T* w) {
  std::fill_n(w, m, T{});
  for (Index j = 0; j < m; ++j) {
    const T* column = c + j * ld;
    const T vj = v[j];
    T sum = std::real(column[j]) * vj;
    for (Index i = j + 1; i < m; ++i) {
      w[i] += product(column[i], vj);
      sum += product(conjugate(column[i]), v[i]);
    }
    w[j] += sum;
  }

  // With w = tau C v - |tau|^2 (v^H C v) v / 2, the result is C - v w^H - w v^H.
  Real<T> quadratic = 0;
  for (Index i = 0; i < m; ++i) quadratic += std::real(product(conjugate(v[i]), w[i]));
  const Real<T> shift = std::norm(tau) * quadratic / 2;
  for (Index i = 0; i < m; ++i) w[i] = product(tau, w[i]) - shift * v[i];

  for (Index j = 0; j < m; ++j) {
    const T vj = conjugate(v[j]);
    const T wj = conjugate(w[j]);
    for (Index i = j; i < m; ++i) c[i + j * ld] -= product(v[i], wj) + product(w[i], vj);
  }
}

/// `work` is room for n elements.
template <class T>
void small_hetrd(int n, T* a, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work) {
  for (int j = 0; j < n; ++j) {
    T* const corner = a + j * (Index{n} + 1);
    diagonal[j] = std::real(*corner);
    const int below = n - j - 1;
    if (below == 0) break;
    T* const v = corner + 1;
    tau[j] = lapack::larfg(below, v);
    subdiagonal[j] = std::real(v[0]);
    v[0] = 1;
    reflect_both_sides(below, v + n, n, v, tau[j], work);
    v[0] = subdiagonal[j];
  }
}

}  // namespace batcheig::cpu
