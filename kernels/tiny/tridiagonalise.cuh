// hetrd: C = Q T Q^H with Q = H(n - 1) ... H(2) P. Reflector H(k) clears column k above its entry k - 1, and P is a
// phase on row 0, which makes the last coupling real.
#pragma once

#include "kernels/hetrd/reflector.cuh"
#include "kernels/tiny/hermitian.cuh"
#include "kernels/tiny/shared.cuh"

namespace batcheig::kernels::tiny {

/// Replaces column k, which has `rows` entries above its diagonal, by v and tau. Every lane forms the reflector for
/// itself, and gets its own rows of v as well.
template <class Class, class T>
BATCHEIG_DEVICE T form_reflector(const Shared<Class, T>& shared, int k, int rows, Rows<Class, T>& v) {
  const auto column = shared.a.column(k);
  const auto x = Rows<Class, T>::load(column, rows);
  const T head = column[k - 1];
  const Real<T> diagonal = real(column[k]);
  const Reflector<T> reflector = make_reflector(head, real_dot_product(x, x, Class::order));
  v = Rows<Class, T>::from([&](int slice) { return x[slice] * reflector.scale; });
  v.set(k - 1, from_real<T>(1));
  hw::sync_warp();
  v.store(column, rows);
  if (Class::is_leader()) {
    shared.tridiagonal[k].diagonal = diagonal;
    shared.tridiagonal[k - 1].coupling = reflector.beta;
    column[k] = reflector.tau;
  }
  hw::sync_warp();
  return reflector.tau;
}

/// A = H^H A H, for the block above column k.
template <class Class, class T>
BATCHEIG_DEVICE void apply_reflector(const Shared<Class, T>& shared, int k, int rows, T tau, const Rows<Class, T>& v) {
  const auto whole_w = shared.scratch.template as<T>();
  const Rows<Class, T> y = multiply(shared.a, rows, shared.a.column(k));
  const UpdateVector<T> update_vector(tau, real_dot_product(v, y, rows));
  const auto w = Rows<Class, T>::from([&](int slice) { return update_vector(v[slice], y[slice]); });
  w.store(whole_w, rows);
  hw::sync_warp();
  update<2>(shared.a, rows, {shared.a.column(k), v}, {whole_w, w});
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
    if (square < least_kept_square<R>) return 0;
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
  for (int k = n.largest - 1; k >= 2; --k) {
    Rows<Class, T> v;
    const T tau = form_reflector(shared, k, n.block(k), v);
    apply_reflector(shared, k, n.block(k), tau, v);
  }
  if (!Class::is_leader() || n.own == 0) return;
  shared.tridiagonal[0].diagonal = real(shared.a(0, 0));
  shared.tridiagonal[n.own - 1].coupling = 0;
  if (n.own == 1) return;
  shared.tridiagonal[1].diagonal = real(shared.a(1, 1));
  shared.tridiagonal[0].coupling = split_off_phase(shared.a(0, 1));
}

}  // namespace batcheig::kernels::tiny
