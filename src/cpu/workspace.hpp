// The arrays with which one thread solves one problem.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "core/device.hpp"
#include "cpu/arena.hpp"
#include "cpu/linalg/matrix.hpp"
#include "cpu/standard_problem.hpp"
#include "cpu/trsm.hpp"

namespace batcheig::cpu {

/// An array that the settings have no use for is empty.
template <class T>
struct Workspace {
  using Needs = core::Settings;

  Workspace(BumpAllocator& allocator, int n, const Needs& needs)
      : a(square(allocator, n, needs.goal != core::Goal::factors)),
        b(square(allocator, n, true)),
        z(square(allocator, n, needs_vectors(needs))),
        product(square(allocator, n, needs.verify)),
        second_product(square(allocator, n, needs.verify)),
        row_exponents(allocator.take<int>(n)),
        row_scales(allocator.take<Real<T>>(n)),
        permutation(allocator.take<int>(needs.cutoff > 0 ? n : 0)),
        scratch(allocator.take<T>(scratch_size(n)), scratch_size(n)),
        standard(allocator, n, needs_vectors(needs), scratch) {}

  Matrix<T> a;  ///< A, then C, then the reflectors of Q.
  Matrix<T> b;  ///< B, then L; or X, if a cutoff drops something.
  Matrix<T> z;  ///< The wanted vectors.
  Matrix<T> product;
  Matrix<T> second_product;
  int* row_exponents;    ///< Of D.
  Real<T>* row_scales;   ///< With a cutoff, what brings the diagonal of D B D to exactly one.
  int* permutation;      ///< With a cutoff, the column of X behind each row of C.
  std::span<T> scratch;  ///< For each stage in turn.
  StandardProblem<T> standard;

 private:
  /// A cutoff needs those of B.
  static bool needs_vectors(const Needs& needs) { return needs.goal == core::Goal::eigenpairs || needs.cutoff > 0; }

  static std::size_t scratch_size(int n) { return std::max(trsm_work_size(n), StandardProblem<T>::work_size(n)); }

  static Matrix<T> square(BumpAllocator& allocator, int n, bool needed) {
    return {allocator.take<T>(needed ? static_cast<std::size_t>(n) * n : 0), n};
  }
};

}  // namespace batcheig::cpu
