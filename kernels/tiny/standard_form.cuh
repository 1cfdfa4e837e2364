// potrf and hegst, a column at a time from the last: B = U U^H, then C = U^-1 A U^-H, or U^H A U for types 2 and 3.
#pragma once

#include "kernels/tiny/hermitian.cuh"
#include "kernels/tiny/register_vector.cuh"
#include "kernels/tiny/shared.cuh"

namespace batcheig::kernels::tiny {

/// Returns the order of the caller's first leading minor that is not positive, or zero.
template <class Class, class T>
BATCHEIG_DEVICE int factor_b(const Shared<Class, T>& shared, Orders n) {
  using R = Real<T>;
  using Vector = Rows<Class, T>;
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
    const auto x = Vector::load(column, k + 1);
    const auto y = Vector::from([&](int slice) { return x[slice] * inverse; });
    y.store(multipliers, n.block(k));
    hw::sync_warp();
    update<1>(shared.b, n.block(k), {column, x}, {multipliers, y});
    hw::sync_warp();
    Vector::from([&](int slice) { return x[slice] * scale; }).store(column, k + 1);
    if (Class::is_leader()) shared.inverse_diagonal[k] = scale;
  }
  hw::sync_warp();
  return failed_minor;
}

/// LAPACK's hegs2, a true congruence. No step needs the solves of the steps before it, so they come last, side by side.
template <class Class, class T>
BATCHEIG_DEVICE void divide_by_factor(const Shared<Class, T>& shared, Orders n) {
  using R = Real<T>;
  using Vector = Rows<Class, T>;
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 0; --k) {
    const auto column = shared.a.column(k);
    const auto c = Vector::load(column, k);
    const auto u = Vector::load(shared.b.column(k), k);
    const R inverse = shared.inverse_diagonal[k];
    const R diagonal = real(column[k]) * inverse * inverse;
    const R half = diagonal / 2;
    const auto x = Vector::from([&](int slice) { return combination(c[slice], inverse, u[slice], -half); });
    x.store(column, n.block(k));
    hw::sync_warp();
    update<2>(shared.a, n.block(k), {column, x}, {shared.b.column(k), u});
    hw::sync_warp();
    Vector::from([&](int slice) { return x[slice] - u[slice] * half; }).store(column, n.block(k));
    if (Class::is_leader() && k < n.own) column[k] = from_real<T>(diagonal);
  }
  hw::sync_warp();
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.own - 1 - Class::row(0); k > 0; k -= Class::lanes) {
    RegisterVector<Class, T> z(shared.a.column(k), k);
    z.solve(shared.b, shared.inverse_diagonal);
    z.store(shared.a.column(k));
  }
  hw::sync_warp();
}

/// Down to its diagonal, column k of U^H A U depends only on the leading blocks of order k + 1.
template <class Class, class T>
BATCHEIG_DEVICE void multiply_by_factor(const Shared<Class, T>& shared, Orders n) {
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.largest - 1; k >= 0; --k) {
    const int rows = k < n.own ? k + 1 : 0;
    const Rows<Class, T> product = multiply(shared.a, rows, shared.b.column(k));
    hw::sync_warp();
    product.store(shared.a.column(k), rows);
  }
  hw::sync_warp();
  BATCHEIG_UNROLL_BY(1)
  for (int k = n.own - 1 - Class::row(0); k >= 0; k -= Class::lanes) {
    RegisterVector<Class, T> z(shared.a.column(k), k + 1);
    z.multiply_by_adjoint(shared.b);
    z.store(shared.a.column(k));
    shared.a(k, k) = from_real<T>(real(shared.a(k, k)));
  }
  hw::sync_warp();
}

}  // namespace batcheig::kernels::tiny
