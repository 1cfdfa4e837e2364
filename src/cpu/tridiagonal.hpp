// One tridiagonal problem, by LAPACK's divide and conquer.
#pragma once

#include <cstddef>

#include "cpu/arena.hpp"
#include "cpu/elements.hpp"
#include "cpu/lapack.hpp"

namespace batcheig::cpu {

/// A real symmetric tridiagonal matrix of order n, with the room to diagonalise it.
template <class R>
struct TridiagonalWorkspace {
  TridiagonalWorkspace(Carver& carver, std::size_t n)
      : diagonal(carver.take<R>(n)),
        subdiagonal(carver.take<R>(n)),
        vectors(carver.take<R>(n * n)),
        work(carver.take<R>(lapack::stedc_work_size(n))),
        integer_work(carver.take<lapack::Int>(lapack::stedc_integer_work_size(n))) {}

  /// Leaves the eigenvalues in `diagonal`, ascending, and fills `vectors`. Returns whether it succeeded.
  [[nodiscard]] bool diagonalise(int n) const {
    // Given a NaN, LAPACK prints a message or ends the process.
    return all_finite(diagonal, n) && all_finite(subdiagonal, n - 1) &&
           lapack::stedc(n, diagonal, subdiagonal, vectors, work, integer_work);
  }

  R* diagonal;
  R* subdiagonal;
  R* vectors;
  R* work;
  lapack::Int* integer_work;
};

}  // namespace batcheig::cpu
