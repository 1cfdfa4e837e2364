// The LAPACK routines of the pipeline, without their type letters. Matrices have n rows and no gaps between columns,
// and Hermitian ones are stored in the lower triangle.
#pragma once

#include <complex>
#include <tuple>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/scalar.hpp"
#include "cpu/linalg/blas_runtime.hpp"

// LAPACKE leaves these out.
extern "C" {
void LAPACK_GLOBAL(slaed4, SLAED4)(const lapack_int* n, const lapack_int* i, const float* d, const float* z,
                                   float* delta, const float* rho, float* dlam, lapack_int* info);
void LAPACK_GLOBAL(dlaed4, DLAED4)(const lapack_int* n, const lapack_int* i, const double* d, const double* z,
                                   double* delta, const double* rho, double* dlam, lapack_int* info);
}

namespace batcheig::cpu::lapack {

using Int = lapack_int;

/// The one of the s, d, c and z routines that serves T. Every call of the BLAS or LAPACK goes through here.
template <class T, class... Routines>
constexpr auto routine(Routines... sdcz) {
  return
      [chosen = std::get<static_cast<std::size_t>(core::scalar_type_of<T>)>(std::tuple{sdcz...})](auto... arguments) {
        const blas::CallGuard guard;
        return chosen(arguments...);
      };
}

/// The elements of work with which hetrd runs at its largest block size.
constexpr std::size_t hetrd_work_size(std::size_t n) { return 64 * n; }

/// Returns zero, or the order of the first minor found not to be positive.
template <class T>
Int potrf(Int n, T* b) {
  return routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, 'L', n, b, n);
}

template <class T>
void hetrd(Int n, T* a, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work) {
  routine<T>(LAPACKE_ssytrd_work, LAPACKE_dsytrd_work, LAPACKE_chetrd_work, LAPACKE_zhetrd_work)(
      LAPACK_COL_MAJOR, 'L', n, a, n, diagonal, subdiagonal, tau, work, static_cast<Int>(hetrd_work_size(n)));
}

/// Replaces x by the real number that its reflector maps it to, followed by that reflector's tail. Returns tau.
template <class T>
T larfg(Int n, T* x) {
  T tau;
  routine<T>(LAPACKE_slarfg_work, LAPACKE_dlarfg_work, LAPACKE_clarfg_work, LAPACKE_zlarfg_work)(n, x, x + 1, 1, &tau);
  return tau;
}

/// All the eigenpairs, with 2 n elements of work. Returns whether it converged.
template <class R>
bool steqr(Int n, R* diagonal, R* subdiagonal, R* vectors, R* work) {
  return routine<R>(LAPACKE_ssteqr_work, LAPACKE_dsteqr_work)(LAPACK_COL_MAJOR, 'I', n, diagonal, subdiagonal, vectors,
                                                              n, work) == 0;
}

/// Writes each of n > 2 ascending poles less eigenvalue j, from zero, of diag(poles) + rho z z^T. Returns whether it
/// converged.
template <class R>
bool laed4(Int n, Int j, const R* poles, const R* z, R rho, R* distances) {
  const Int place = j + 1;
  R root;
  Int info;
  routine<R>(LAPACK_GLOBAL(slaed4, SLAED4), LAPACK_GLOBAL(dlaed4, DLAED4))(&n, &place, poles, z, distances, &rho, &root,
                                                                           &info);
  return info == 0;
}

/// The eigenvalues alone. Returns whether it converged.
template <class R>
bool sterf(Int n, R* diagonal, R* subdiagonal) {
  return routine<R>(LAPACKE_ssterf_work, LAPACKE_dsterf_work)(n, diagonal, subdiagonal) == 0;
}

}  // namespace batcheig::cpu::lapack
