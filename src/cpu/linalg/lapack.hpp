// The LAPACK routines of the pipeline, without their type letters. Hermitian matrices are stored in the lower triangle.
#pragma once

#include <algorithm>
#include <complex>
#include <tuple>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/scalar.hpp"
#include "cpu/threading/blas_runtime.hpp"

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

/// Returns zero, or the order of the first minor found not to be positive.
template <class T>
Int potrf(Int n, T* b, Int ld) {
  return routine<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work)(
      LAPACK_COL_MAJOR, 'L', n, b, ld);
}

/// Replaces x by the real number that its reflector maps it to, followed by that reflector's tail. Returns tau.
template <class T>
T larfg(Int n, T* x) {
  T tau;
  routine<T>(LAPACKE_slarfg_work, LAPACKE_dlarfg_work, LAPACKE_clarfg_work, LAPACKE_zlarfg_work)(n, x, x + 1, 1, &tau);
  return tau;
}

/// The QR factorisation as one block of reflectors, whose T is square. It takes n^2 elements of work.
template <class T>
void geqrt(Int m, Int n, T* a, Int lda, T* t, Int ldt, T* work) {
  routine<T>(LAPACKE_sgeqrt_work, LAPACKE_dgeqrt_work, LAPACKE_cgeqrt_work, LAPACKE_zgeqrt_work)(
      LAPACK_COL_MAJOR, m, n, std::min(m, n), a, lda, t, ldt, work);
}

/// All the eigenpairs, with 2 n elements of work. Returns whether it converged.
template <class R>
bool steqr(Int n, R* diagonal, R* subdiagonal, R* vectors, R* work) {
  return routine<R>(LAPACKE_ssteqr_work, LAPACKE_dsteqr_work)(LAPACK_COL_MAJOR, 'I', n, diagonal, subdiagonal, vectors,
                                                              n, work) == 0;
}

}  // namespace batcheig::cpu::lapack
