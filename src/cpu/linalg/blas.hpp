// The level 3 BLAS, without its type letters. Hermitian blocks are stored in the lower triangle.
#pragma once

#include <cblas.h>

#include "cpu/linalg/lapack.hpp"
#include "cpu/linalg/matrix.hpp"

namespace batcheig::cpu::blas {

using lapack::routine;

/// CBLAS takes real factors by value, and complex ones by address.
template <class T>
auto cblas_scalar(const T& value) {
  if constexpr (core::is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

/// z = alpha op(x) y + beta z.
template <class T>
void gemm(Real<T> alpha, CBLAS_TRANSPOSE op, Block<T> x, Block<T> y, Real<T> beta, Block<T> z) {
  routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(CblasColMajor, op, CblasNoTrans, z.rows, z.columns,
                                                                 y.rows, cblas_scalar(T{alpha}), x.data, x.ld, y.data,
                                                                 y.ld, cblas_scalar(T{beta}), z.data, z.ld);
}

/// z += alpha op(x) op(y)^H.
template <class T>
void add_outer(Real<T> alpha, CBLAS_TRANSPOSE op, Block<T> x, Block<T> y, Block<T> z) {
  const bool plain = op == CblasNoTrans;
  routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, op, plain ? CblasConjTrans : CblasNoTrans, z.rows, z.columns, plain ? x.columns : x.rows,
      cblas_scalar(T{alpha}), x.data, x.ld, y.data, y.ld, cblas_scalar(T{1}), z.data, z.ld);
}

/// y = alpha H x on the left, or alpha x H on the right.
template <class T>
void hemm(Real<T> alpha, CBLAS_SIDE side, Block<T> h, Block<T> x, Block<T> y) {
  routine<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)(CblasColMajor, side, CblasLower, y.rows, y.columns,
                                                                 cblas_scalar(T{alpha}), h.data, h.ld, x.data, x.ld,
                                                                 cblas_scalar(T{}), y.data, y.ld);
}

/// H += alpha x x^H.
template <class T>
void herk(Real<T> alpha, Block<T> x, Block<T> h) {
  routine<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(CblasColMajor, CblasLower, CblasNoTrans, h.rows,
                                                                 x.columns, alpha, x.data, x.ld, 1, h.data, h.ld);
}

/// H += alpha (op(x) op(y)^H + op(y) op(x)^H).
template <class T>
void her2k(Real<T> alpha, CBLAS_TRANSPOSE op, Block<T> x, Block<T> y, Block<T> h) {
  routine<T>(cblas_ssyr2k, cblas_dsyr2k, cblas_cher2k, cblas_zher2k)(
      CblasColMajor, CblasLower, op, h.rows, op == CblasNoTrans ? x.columns : x.rows, cblas_scalar(T{alpha}), x.data,
      x.ld, y.data, y.ld, 1, h.data, h.ld);
}

/// x = op(L) x on the left, or x op(L) on the right.
template <class T>
void trmm(CBLAS_SIDE side, CBLAS_TRANSPOSE op, Block<T> l, Block<T> x) {
  routine<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)(CblasColMajor, side, CblasLower, op, CblasNonUnit,
                                                                 x.rows, x.columns, cblas_scalar(T{1}), l.data, l.ld,
                                                                 x.data, x.ld);
}

}  // namespace batcheig::cpu::blas
