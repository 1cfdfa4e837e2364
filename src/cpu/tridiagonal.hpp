// One tridiagonal problem, by LAPACK's divide and conquer, or by its QR iteration if no vectors are wanted.
#pragma once

#include <cstddef>

#include "cpu/arena.hpp"
#include "cpu/elements.hpp"
#include "cpu/lapack.hpp"

namespace batcheig::cpu {

/// A real symmetric tridiagonal matrix of order n, with the room to diagonalise it.
template <class R>
struct TridiagonalWorkspace {
  struct Needs {
    bool vectors = true;
  };

  TridiagonalWorkspace(Carver& carver, std::size_t n, Needs needs)
      : diagonal(carver.take<R>(n)),
        subdiagonal(carver.take<R>(n)),
        vectors(carver.take<R>(needs.vectors ? n * n : 0)),
        work(carver.take<R>(needs.vectors ? lapack::stedc_work_size(n) : 0)),
        integer_work(carver.take<lapack::Int>(needs.vectors ? lapack::stedc_integer_work_size(n) : 0)) {}

  /// Leaves the eigenvalues in `diagonal`, ascending, and fills `vectors` if asked to. Returns whether it succeeded.
  [[nodiscard]] bool diagonalise(int n, bool with_vectors) const {
    // Given a NaN, LAPACK prints a message or ends the process.
    if (!all_finite(diagonal, n) || !all_finite(subdiagonal, n - 1)) return false;
    return with_vectors ? lapack::stedc(n, diagonal, subdiagonal, vectors, work, integer_work)
                        : lapack::sterf(n, diagonal, subdiagonal);
  }

  R* diagonal;
  R* subdiagonal;
  R* vectors;
  R* work;
  lapack::Int* integer_work;
};

}  // namespace batcheig::cpu
