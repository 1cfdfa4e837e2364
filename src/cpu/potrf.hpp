// The Cholesky factorisation, by halving.
#pragma once

#include <span>

#include "cpu/linalg/lapack.hpp"
#include "cpu/linalg/parallel.hpp"
#include "cpu/trsm.hpp"

namespace batcheig::cpu {

/// Up to here LAPACK is faster.
inline constexpr int largest_undivided_potrf = 32;

/// Replaces the lower triangle of B by L. Returns zero, or the order of the first leading minor that is not positive.
template <class T>
int potrf(Block<T> b, std::span<T> work) {
  if (b.rows <= largest_undivided_potrf) {
    const int minor = lapack::potrf(b.rows, b.data, b.ld);
    // An indefinite B can overflow into a NaN pivot, which OpenBLAS takes for positive.
    const int factored = minor == 0 ? b.rows : minor - 1;
    for (int i = 0; i < factored; ++i) {
      if (!is_finite(b(i, i))) return i + 1;
    }
    return minor;
  }

  const auto [b11, b21, b22] = halve(b);
  if (const int minor = potrf(b11, work); minor != 0) return minor;
  trsm(Quotient::right_adjoint, b11, b21, work);
  parallel::herk(-1, b21, b22);
  const int minor = potrf(b22, work);
  return minor == 0 ? 0 : b11.rows + minor;
}

}  // namespace batcheig::cpu
