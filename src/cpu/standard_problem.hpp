// C y = lambda y for a Hermitian C in the workspace, step by step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "cpu/arena.hpp"
#include "cpu/hetrd.hpp"
#include "cpu/hetrd_2stage.hpp"
#include "cpu/linalg/matrix.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tridiagonal/solver.hpp"
#include "cpu/unmtr.hpp"

namespace batcheig::cpu {

/// Serves any C of order up to n. Each step takes the same C, and needs the steps before it.
template <class T>
class StandardProblem {
 public:
  static std::size_t work_size(int n) { return std::max(hetrd_work_size(n), unmtr_work_size(n)); }

  /// Keeps nothing in `work` from one step to the next.
  StandardProblem(BumpAllocator& allocator, int n, bool with_vectors, std::span<T> work)
      : tau_(allocator.take<T>(n)), work_(work), tridiagonal_(allocator, n, {with_vectors}) {}

  /// Replaces C by the reflectors of Q, if vectors are wanted.
  void hetrd(Matrix<T> c, bool with_vectors) const {
    if (!with_vectors && two_stages_are_faster<T>(c.n, shared_cores())) {
      return hetrd_2stage(c, tridiagonal_.diagonal, tridiagonal_.subdiagonal, work_.data());
    }
    cpu::hetrd(c, tridiagonal_.diagonal, tridiagonal_.subdiagonal, tau_, work_.data(), shared_cores());
  }

  /// Fails only if hetrd has overflowed.
  [[nodiscard]] bool stedc(Matrix<T> c, bool with_vectors) const { return tridiagonal_.find_values(c.n, with_vectors); }

  /// All the eigenvalues, ascending.
  [[nodiscard]] std::span<const Real<T>> spectrum(Matrix<T> c) const {
    return {tridiagonal_.diagonal, static_cast<std::size_t>(c.n)};
  }

  /// Writes the eigenvectors [first, first + count) of the tridiagonal matrix to `y`, which has as many rows as C.
  void select(Matrix<T> c, int first, int count, T* y) const {
    // A complex column holds its real entries side by side at first, and is then widened from its end.
    constexpr int parts = sizeof(T) / sizeof(Real<T>);
    const Block<Real<T>> real{reinterpret_cast<Real<T>*>(y), c.n, count, parts * c.n};
    tridiagonal_.write_vectors(first, real);
    if constexpr (core::is_complex<T>) {
      share_out_lines(count, c.n, [&](int begin, int end) {
        for (int j = begin; j < end; ++j) {
          for (int i = c.n - 1; i >= 0; --i) y[i + Index{j} * c.n] = real(i, j);
        }
      });
    }
  }

  /// Replaces the vectors that were selected by those of C.
  void unmtr(Matrix<T> c, int count, T* y) const { cpu::unmtr(c, tau_, Block<T>{y, c.n, count}, work_); }

 private:
  T* tau_;
  std::span<T> work_;
  TridiagonalSolver<Real<T>> tridiagonal_;
};

}  // namespace batcheig::cpu
