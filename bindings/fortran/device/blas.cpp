// What gpu/algebra.f90 calls, and how it is done on the host.
#include "blas.hpp"

#include <array>

#include "cpu/linalg/blas.hpp"
#include "runtime.hpp"

namespace batcheig::fortran {
namespace {

using cpu::blas::cblas_scalar;
using cpu::blas::routine;

CBLAS_TRANSPOSE to_cblas(Op op) {
  return std::array{CblasNoTrans, CblasTrans, CblasConjTrans}[static_cast<std::size_t>(op)];
}

template <class T>
void gemm(const Operands& x) {
  const T alpha = narrow<T>(x.alpha);
  const T beta = narrow<T>(x.beta);
  for (std::int64_t k = 0; k < x.c.planes; ++k) {
    routine<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, to_cblas(x.op_a), to_cblas(x.op_b), x.m(), x.n(), x.k(), cblas_scalar(alpha), x.a.plane<T>(k),
        x.a.ld(), x.b.plane<T>(k), x.b.ld(), cblas_scalar(beta), x.c.plane<T>(k), x.c.ld());
  }
}

/// An element of factor op(x). As in cuBLAS, a zero factor leaves x unread.
template <class T>
T term(T factor, Op op, const View& x, std::int64_t i, std::int64_t j, std::int64_t k) {
  if (factor == T{}) return {};
  const T element = x.plane<T>(k)[op == Op::none ? i + j * x.ld() : j + i * x.ld()];
  if constexpr (core::is_complex<T>) {
    if (op == Op::adjoint) return factor * std::conj(element);
  }
  return factor * element;
}

/// CBLAS has no such routine.
template <class T>
void geam(const Operands& x) {
  const T alpha = narrow<T>(x.alpha);
  const T beta = narrow<T>(x.beta);
  for (std::int64_t k = 0; k < x.c.planes; ++k) {
    for (std::int64_t j = 0; j < x.c.columns; ++j) {
      T* column = x.c.plane<T>(k) + j * x.c.ld();
      for (std::int64_t i = 0; i < x.c.rows; ++i) {
        column[i] = term(alpha, x.op_a, x.a, i, j, k) + term(beta, x.op_b, x.b, i, j, k);
      }
    }
  }
}

template <class T>
void dot(const View& x, const View& y, T* result) {
  const auto dot = routine<T>(cblas_sdot, cblas_ddot, cblas_cdotc_sub, cblas_zdotc_sub);
  const auto n = static_cast<int>(x.rows);
  if constexpr (core::is_complex<T>) {
    dot(n, x.data, x.increment(), y.data, y.increment(), result);
  } else {
    *result = dot(n, x.plane<T>(0), x.increment(), y.plane<T>(0), y.increment());
  }
}

}  // namespace

extern "C" {

BATCHEIG_EXPORT batcheig_error batcheig_fortran_gemm(const Operands* x, void* stream) {
  if constexpr (FORTRAN_WITH_CUDA) {
    if (batcheig_fortran_device_count() > 0) return report(cublas::gemm(*x, stream));
  }
  with_type(x->scalar, [&]<class T>(T) { gemm<T>(*x); });
  return BATCHEIG_SUCCESS;
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_geam(const Operands* x, void* stream) {
  if constexpr (FORTRAN_WITH_CUDA) {
    if (batcheig_fortran_device_count() > 0) return report(cublas::geam(*x, stream));
  }
  with_type(x->scalar, [&]<class T>(T) { geam<T>(*x); });
  return BATCHEIG_SUCCESS;
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_dot(batcheig_scalar scalar, const View* x, const View* y, void* result,
                                                    void* stream) {
  if constexpr (FORTRAN_WITH_CUDA) {
    if (batcheig_fortran_device_count() > 0) return report(cublas::dot(scalar, *x, *y, result, stream));
  }
  with_type(scalar, [&]<class T>(T) { dot(*x, *y, static_cast<T*>(result)); });
  return BATCHEIG_SUCCESS;
}
}

}  // namespace batcheig::fortran
