// hetrd: C = Q T Q^H with Q = H(n - 1) ... H(2) P. Reflector H(k) clears column k above its entry k - 1, and P is a
// phase on row 0, which makes the last coupling real.
#pragma once

#include "kernels/hetrd/reflector.cuh"
#include "kernels/tiny/hermitian.cuh"

namespace batcheig::kernels::tiny {

/// Replaces column k by v and tau, and returns tau. Every lane forms the reflector for itself.
template <class Class, class T>
BATCHEIG_DEVICE T form_reflector(const Shared<Class, T>& shared, int k, int rows) {
  const auto column = shared.a.column(k);
  Real<T> norm_squared = 0;
  BATCHEIG_UNROLL_BY(4)
  for (int i = 0; i < rows; ++i) norm_squared += abs_squared(column[i]);
  const Reflector<T> reflector = make_reflector(column[k - 1], norm_squared);
  hw::sync_warp();
  Class::for_each_row(rows,
                      [&](int, int i) { column[i] = i == k - 1 ? from_real<T>(1) : column[i] * reflector.scale; });
  if (Class::is_leader()) {
    shared.tridiagonal[k].diagonal = real(column[k]);
    shared.tridiagonal[k - 1].coupling = reflector.beta;
    column[k] = reflector.tau;
  }
  hw::sync_warp();
  return reflector.tau;
}

/// A = H^H A H, for the block above column k.
template <class Class, class T>
BATCHEIG_DEVICE void apply_reflector(const Shared<Class, T>& shared, int k, int rows, T tau) {
  const auto v = shared.a.column(k);
  const auto w = shared.scratch.template as<T>();
  const auto terms = shared.scratch.from(2 * k);
  T y[Class::slices];
  multiply(shared.a, rows, k, v, y);
  Class::for_each_row(rows, [&](int slice, int i) { terms[i] = real_dot(v[i], y[slice]); });
  hw::sync_warp();
  Real<T> v_dot_y = 0;
  BATCHEIG_UNROLL_BY(4)
  for (int i = 0; i < rows; ++i) v_dot_y += terms[i];
  const UpdateVector<T> update_vector(tau, v_dot_y);
  Class::for_each_row(rows, [&](int slice, int i) { w[i] = update_vector(v[i], y[slice]); });
  hw::sync_warp();
  update<2>(shared.a, rows, v, w);
  hw::sync_warp();
}

/// Replaces x by its phase, and returns the real number that remains. Like make_reflector, it drops a minute x.
template <class T>
BATCHEIG_DEVICE Real<T> split_off_phase(T& x) {
  using R = Real<T>;
  const T whole = x;
  x = from_real<T>(1);
  if constexpr (is_complex<T>) {
    const R square = abs_squared(whole);
    if (square < Limits<R>::smallest / Limits<R>::epsilon) return 0;
    const R inverse = inverse_root(square);
    x = whole * inverse;
    return square * inverse;
  } else {
    return whole;
  }
}

template <class Class, class T>
BATCHEIG_DEVICE void tridiagonalise(const Shared<Class, T>& shared, Orders n) {
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 2; --k)
    apply_reflector(shared, k, n.block(k), form_reflector(shared, k, n.block(k)));
  if (!Class::is_leader() || n.own == 0) return;
  shared.tridiagonal[0].diagonal = real(shared.a(0, 0));
  shared.tridiagonal[n.own - 1].coupling = 0;
  if (n.own == 1) return;
  shared.tridiagonal[1].diagonal = real(shared.a(1, 1));
  shared.tridiagonal[0].coupling = split_off_phase(shared.a(0, 1));
}

}  // namespace batcheig::kernels::tiny
