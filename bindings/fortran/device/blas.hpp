// gemm, geam and dot: through cuBLAS, or on the host where arrays live there.
#pragma once

#include <complex>

#include "core/scalar.hpp"
#include "cpu/host_gemm.hpp"
#include "view.hpp"

namespace batcheig::fortran {

using cpu::Op;

/// The operands of gemm or geam, which are applied to each plane of c. gpu/algebra.f90 checks them, and has the twin.
struct Operands {
  batcheig_scalar scalar;
  View a, b, c;
  std::complex<double> alpha, beta;
  Op op_a, op_b;

  [[nodiscard]] int m() const { return static_cast<int>(c.rows); }
  [[nodiscard]] int n() const { return static_cast<int>(c.columns); }
  [[nodiscard]] int k() const { return static_cast<int>(op_a == Op::none ? a.columns : a.rows); }
};

/// Calls `function` with a zero of the type that `scalar` names.
auto with_type(batcheig_scalar scalar, const auto& function) {
  return core::with_scalar_type(static_cast<core::ScalarType>(scalar), function);
}

template <class T>
T narrow(std::complex<double> value) {
  if constexpr (core::is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// Defined only in a build with CUDA.
namespace cublas {
Outcome gemm(const Operands& x, void* stream);
Outcome geam(const Operands& x, void* stream);
Outcome dot(batcheig_scalar scalar, const View& x, const View& y, void* result, void* stream);
}  // namespace cublas

}  // namespace batcheig::fortran
