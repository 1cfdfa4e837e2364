// What the LAPACK drop-in asks of the solver. The drop-in has no C++ runtime, and finds all this by one dlsym.
#pragma once

#include <complex>

#include "batcheig/export.h"
#include "batcheig/problem.hpp"

namespace batcheig::lapack {

/// One call of a LAPACK routine, whose arguments are legal and whose order is positive.
template <class T>
struct Call {
  const char* routine;  ///< For messages.
  ProblemType type;
  Triangle triangle;
  Selection select;
  MatrixView<T> a;  ///< Written only by `reduce`.
  MatrixView<T> b;  ///< Left out for a standard problem. `solve` puts the Cholesky factor in its triangle.
  Real<T>* values;
  MatrixView<T> vectors;  ///< May be A itself. Left out for JOBZ = 'N'.
  int threads;
  bool may_use_gpu;
  bool has_fallback;  ///< The program's own routine takes over unless the call succeeds, so a failure leaves no trace.
};

struct Outcome {
  bool succeeded = false;
  int found = 0;
  int bad_minor = 0;  ///< The order of B's first leading minor that is not positive, if that is the cause.
};

template <class T>
struct Functions {
  /// Writes only the pairs that it finds.
  Outcome (*solve)(const Call<T>& call) noexcept;

  /// LAPACK's hegst, on the CPU.
  Outcome (*reduce)(const Call<T>& call) noexcept;
};

struct Interface : Functions<float>,
                   Functions<double>,
                   Functions<std::complex<float>>,
                   Functions<std::complex<double>> {
  /// Starts CUDA.
  bool (*has_gpu)() noexcept;

  /// Whether the library prints the first line of BATCHEIG_REPORT=1.
  bool (*prints_report)() noexcept;
};

/// The number changes with this header, since a program may have loaded the library of another release.
extern "C" BATCHEIG_EXPORT const Interface batcheig_lapack_interface_1;
inline constexpr const char* interface_symbol = "batcheig_lapack_interface_1";

}  // namespace batcheig::lapack
