// The LAPACK routines of the pipeline, without their type letters. Matrices have n rows and no gaps between columns,
// and Hermitian ones are stored in the lower triangle.
#pragma once

#include <cblas.h>

#include <complex>
#include <span>
#include <tuple>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/scalar.hpp"

namespace batcheig::cpu::lapack {

using Int = lapack_int;

/// The one of the s, d, c and z routines that serves T.
template <class T, class... Routines>
constexpr auto routine(Routines... sdcz) {
  return std::get<static_cast<std::size_t>(core::scalar_type_of<T>)>(std::tuple{sdcz...});
}

/// The elements of work with which hetrd and unmtr run at their largest block size.
constexpr std::size_t blocked_work_size(std::size_t n) {
  constexpr std::size_t block = 64;
  return (n + block + 1) * block;
}

constexpr std::size_t stedc_work_size(std::size_t n) { return n * n + 4 * n + 1; }
constexpr std::size_t stedc_integer_work_size(std::size_t n) { return 5 * n + 3; }

/// Returns zero, or the order of the first minor found not to be positive.
template <class T>
Int potrf(Int n, T* b) {
  return routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, 'L', n, b, n);
}

template <class T>
void hegst(ProblemType type, Int n, T* a, T* factor) {
  routine<T>(LAPACKE_ssygst_work, LAPACKE_dsygst_work, LAPACKE_chegst_work, LAPACKE_zhegst_work)(
      LAPACK_COL_MAJOR, static_cast<Int>(type), 'L', n, a, n, factor, n);
}

template <class T>
void hetrd(Int n, T* a, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, std::span<T> work) {
  routine<T>(LAPACKE_ssytrd_work, LAPACKE_dsytrd_work, LAPACKE_chetrd_work, LAPACKE_zhetrd_work)(
      LAPACK_COL_MAJOR, 'L', n, a, n, diagonal, subdiagonal, tau, work.data(), static_cast<Int>(work.size()));
}

/// Replaces x by the real number that its reflector maps it to, followed by that reflector's tail. Returns tau.
template <class T>
T larfg(Int n, T* x) {
  T tau;
  routine<T>(LAPACKE_slarfg_work, LAPACKE_dlarfg_work, LAPACKE_clarfg_work, LAPACKE_zlarfg_work)(n, x, x + 1, 1, &tau);
  return tau;
}

/// Returns whether it converged.
template <class R>
bool stedc(Int n, R* diagonal, R* subdiagonal, R* vectors, R* work, Int* integer_work) {
  return routine<R>(LAPACKE_sstedc_work, LAPACKE_dstedc_work)(
             LAPACK_COL_MAJOR, 'I', n, diagonal, subdiagonal, vectors, n, work, static_cast<Int>(stedc_work_size(n)),
             integer_work, static_cast<Int>(stedc_integer_work_size(n))) == 0;
}

/// The eigenvalues alone. Returns whether it converged.
template <class R>
bool sterf(Int n, R* diagonal, R* subdiagonal) {
  return routine<R>(LAPACKE_ssterf_work, LAPACKE_dsterf_work)(n, diagonal, subdiagonal) == 0;
}

/// z = Q z, for m columns.
template <class T>
void unmtr(Int n, Int m, const T* reflectors, const T* tau, T* z, std::span<T> work) {
  routine<T>(LAPACKE_sormtr_work, LAPACKE_dormtr_work, LAPACKE_cunmtr_work, LAPACKE_zunmtr_work)(
      LAPACK_COL_MAJOR, 'L', 'L', 'N', n, m, reflectors, n, tau, z, n, work.data(), static_cast<Int>(work.size()));
}

/// CBLAS takes real factors by value, and complex ones by address.
template <class T>
auto cblas_scalar(const T& value) {
  if constexpr (core::is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

/// z = op(L)^-1 z on the left, or z op(L)^-1 on the right, for m columns.
template <class T>
void trsm(CBLAS_SIDE side, CBLAS_TRANSPOSE op, Int n, Int m, const T* factor, T* z) {
  routine<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(CblasColMajor, side, CblasLower, op, CblasNonUnit, n,
                                                                 m, cblas_scalar(T{1}), factor, n, z, n);
}

/// z = op(L) z on the left, or z op(L) on the right, for m columns.
template <class T>
void trmm(CBLAS_SIDE side, CBLAS_TRANSPOSE op, Int n, Int m, const T* factor, T* z) {
  routine<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm)(CblasColMajor, side, CblasLower, op, CblasNonUnit, n,
                                                                 m, cblas_scalar(T{1}), factor, n, z, n);
}

/// y = H x, for m columns.
template <class T>
void hemm(Int n, Int m, const T* hermitian, const T* x, T* y) {
  routine<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm)(
      CblasColMajor, CblasLeft, CblasLower, n, m, cblas_scalar(T{1}), hermitian, n, x, n, cblas_scalar(T{}), y, n);
}

/// z = op(x) y, where op(x) is n x k and y is k x m.
template <class T>
void gemm(CBLAS_TRANSPOSE op, Int n, Int m, Int k, const T* x, const T* y, T* z) {
  routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(CblasColMajor, op, CblasNoTrans, n, m, k,
                                                                 cblas_scalar(T{1}), x, op == CblasNoTrans ? n : k, y,
                                                                 k, cblas_scalar(T{}), z, n);
}

}  // namespace batcheig::cpu::lapack
