// potrf and hegst, a column at a time from the last: B = U U^H, then C = U^-1 A U^-H, or U^H A U for types 2 and 3.
#pragma once

#include "kernels/tiny/hermitian.cuh"

namespace batcheig::kernels::tiny {

/// Returns the order of the caller's first leading minor that is not positive, or zero.
template <class Class, class T>
BATCHEIG_DEVICE int factor_b(const Shared<Class, T>& shared, Orders n) {
  using R = Real<T>;
  const auto multipliers = shared.scratch.template as<T>();
  int failed_minor = 0;
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 0; --k) {
    const auto column = shared.b.column(k);
    const R pivot = k < n.own ? real(column[k]) : 1;
    if (failed_minor == 0 && !(pivot >= Limits<R>::smallest)) failed_minor = n.own - k;
    // No square root enters the update, so that a repeated basis function leaves a pivot of zero.
    const R inverse = reciprocal(pivot);
    const R scale = inverse_root(pivot);
    Class::for_each_row(n.block(k), [&](int, int i) { multipliers[i] = column[i] * inverse; });
    hw::sync_warp();
    update<1>(shared.b, n.block(k), column, multipliers);
    hw::sync_warp();
    Class::for_each_row(k < n.own ? k + 1 : 0, [&](int, int i) { column[i] = column[i] * scale; });
    if (Class::is_leader()) shared.inverse_diagonal[k] = scale;
  }
  hw::sync_warp();
  return failed_minor;
}

/// x = U^-1 x, for the leading block of order n, by one lane.
template <class Class, class T>
BATCHEIG_DEVICE void solve_with_factor(const Shared<Class, T>& shared, int n, Interleaved<Class, T> x) {
  BATCHEIG_UNROLL_BY(1)
  for (int i = n - 1; i >= 0; --i) {
    T sum = x[i];
    BATCHEIG_UNROLL_BY(2)
    for (int j = n - 1; j > i; --j) subtract_product(sum, shared.b(i, j), x[j]);
    x[i] = sum * shared.inverse_diagonal[i];
  }
}

/// x = U^H x, likewise.
template <class Class, class T>
BATCHEIG_DEVICE void multiply_by_adjoint(Packed<Class, T> u, int n, Interleaved<Class, T> x) {
  BATCHEIG_UNROLL_BY(1)
  for (int i = n - 1; i >= 0; --i) {
    T sum{};
    BATCHEIG_UNROLL_BY(2)
    for (int j = 0; j <= i; ++j) add_product(sum, conj(u(j, i)), x[j]);
    x[i] = sum;
  }
}

/// LAPACK's hegs2, a true congruence. No step needs the solves of the steps before it, so they come last, side by side.
template <class Class, class T>
BATCHEIG_DEVICE void divide_by_factor(const Shared<Class, T>& shared, Orders n) {
  using R = Real<T>;
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 0; --k) {
    const auto column = shared.a.column(k);
    const auto u = shared.b.column(k);
    const R inverse = shared.inverse_diagonal[k];
    const R diagonal = real(column[k]) * inverse * inverse;
    const R half = diagonal / 2;
    Class::for_each_row(n.block(k), [&](int, int i) { column[i] = combination(column[i], inverse, u[i], -half); });
    hw::sync_warp();
    update<2>(shared.a, n.block(k), column, u);
    hw::sync_warp();
    Class::for_each_row(n.block(k), [&](int, int i) { column[i] = column[i] - u[i] * half; });
    if (Class::is_leader() && k < n.own) column[k] = from_real<T>(diagonal);
  }
  hw::sync_warp();
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.own - 1 - Class::row(0); k > 0; k -= Class::lanes) solve_with_factor(shared, k, shared.a.column(k));
  hw::sync_warp();
}

/// Down to its diagonal, column k of U^H A U depends only on the leading blocks of order k + 1.
template <class Class, class T>
BATCHEIG_DEVICE void multiply_by_factor(const Shared<Class, T>& shared, Orders n) {
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 0; --k) {
    const int rows = k < n.own ? k + 1 : 0;
    T product[Class::slices];
    multiply(shared.a, rows, k + 1, shared.b.column(k), product);
    hw::sync_warp();
    Class::for_each_row(rows, [&](int slice, int i) { shared.a(i, k) = product[slice]; });
  }
  hw::sync_warp();
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.own - 1 - Class::row(0); k >= 0; k -= Class::lanes) {
    multiply_by_adjoint(shared.b, k + 1, shared.a.column(k));
    shared.a(k, k) = from_real<T>(real(shared.a(k, k)));
  }
  hw::sync_warp();
}

}  // namespace batcheig::kernels::tiny
