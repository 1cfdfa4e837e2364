// C y = lambda y for a Hermitian C in the workspace, step by step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "cpu/arena.hpp"
#include "cpu/lapack.hpp"
#include "cpu/matrix.hpp"
#include "cpu/small_hetrd.hpp"
#include "cpu/tridiagonal.hpp"

namespace batcheig::cpu {

/// Serves any C of order up to n. Each step takes the same C, and needs the steps before it.
template <class T>
class StandardProblem {
 public:
  StandardProblem(Carver& carver, std::size_t n, bool with_vectors)
      : tau_(carver.take<T>(n)),
        work_(carver.take<T>(lapack::blocked_work_size(n))),
        tridiagonal_(carver, n, {with_vectors}) {}

  /// Replaces C by the reflectors of Q.
  void hetrd(Matrix<T> c) const {
    if (c.n > small_hetrd_limit) {
      lapack::hetrd(c.n, c.data, tridiagonal_.diagonal, tridiagonal_.subdiagonal, tau_, work(c));
    } else {
      small_hetrd(c.n, c.data, tridiagonal_.diagonal, tridiagonal_.subdiagonal, tau_, work_);
    }
  }

  /// Returns whether it converged.
  [[nodiscard]] bool stedc(Matrix<T> c, bool with_vectors) const { return tridiagonal_.diagonalise(c.n, with_vectors); }

  /// All the eigenvalues, ascending.
  [[nodiscard]] std::span<const Real<T>> spectrum(Matrix<T> c) const {
    return {tridiagonal_.diagonal, static_cast<std::size_t>(c.n)};
  }

  /// Writes the eigenvectors [first, first + count) to `y`, which has as many rows as C.
  void unmtr(Matrix<T> c, int first, int count, T* y) const {
    std::copy_n(tridiagonal_.vectors + Index{first} * c.n, Index{count} * c.n, y);
    lapack::unmtr(c.n, count, c.data, tau_, y, work(c));
  }

 private:
  [[nodiscard]] std::span<T> work(Matrix<T> c) const { return {work_, lapack::blocked_work_size(c.n)}; }

  T* tau_;
  T* work_;
  TridiagonalWorkspace<Real<T>> tridiagonal_;
};

}  // namespace batcheig::cpu
