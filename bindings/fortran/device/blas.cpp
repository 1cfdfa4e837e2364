// What gpu/algebra.f90 calls, and how it is done on the host.
#include "blas.hpp"

#include <exception>
#include <type_traits>

#include "runtime.hpp"

namespace batcheig::fortran {
namespace {

template <class T>
void gemm(const Operands& x) {
  for (std::int64_t k = 0; k < x.c.planes; ++k) {
    cpu::host_gemm<T>(x.m(), x.n(), x.k(), narrow<T>(x.alpha), {x.a.plane<T>(k), x.a.ld(), x.op_a},
                      {x.b.plane<T>(k), x.b.ld(), x.op_b}, narrow<T>(x.beta), x.c.plane<T>(k), x.c.ld());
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

/// Sums in double precision.
template <class T>
void dot(const View& x, const View& y, T* result) {
  using Sum = std::conditional_t<core::is_complex<T>, std::complex<double>, double>;
  Sum sum{};
  for (std::int64_t i = 0; i < x.rows; ++i) {
    Sum left = x.plane<T>(0)[i * x.increment()];
    if constexpr (core::is_complex<T>) left = std::conj(left);
    sum += left * Sum{y.plane<T>(0)[i * y.increment()]};
  }
  *result = narrow<T>(sum);
}

}  // namespace

extern "C" {

BATCHEIG_EXPORT batcheig_error batcheig_fortran_gemm(const Operands* x, void* stream) {
  if constexpr (FORTRAN_WITH_CUDA) {
    if (batcheig_fortran_device_count() > 0) return report(cublas::gemm(*x, stream));
  }
  try {
    with_type(x->scalar, [&]<class T>(T) { gemm<T>(*x); });
  } catch (const std::exception&) {
    return report({BATCHEIG_ERROR_OUT_OF_MEMORY, "out of memory"});
  }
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
