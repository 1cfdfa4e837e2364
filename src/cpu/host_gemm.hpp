// The matrix product of the Fortran module batcheig_gpu on the host. It is exported so that only one library has a
// BLAS.
#pragma once

#include <cstdint>

#include "batcheig/export.h"

namespace batcheig::cpu {

/// Numbered as cuBLAS does.
enum class Op : std::int32_t { none, transpose, adjoint };

/// A column-major matrix, and what is done to it before the product.
template <class T>
struct Operand {
  const T* data;
  int ld;
  Op op;
};

/// c = alpha op(a) op(b) + beta c, where c is m by n and op(a) is m by k. It throws as run_on_team does.
template <class T>
BATCHEIG_EXPORT void host_gemm(int m, int n, int k, T alpha, Operand<T> a, Operand<T> b, T beta, T* c, int ldc);

}  // namespace batcheig::cpu
