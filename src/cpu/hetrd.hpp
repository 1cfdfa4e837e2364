// hetrd for matrices that stay in cache, which leaves its results where LAPACK's does.
//
// LAPACK calls the level 2 BLAS several times for each column, and OpenBLAS takes a process-wide lock in those calls,
// so threads that solve different problems would spend their time waiting for each other.
#pragma once

#include <cstddef>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// Each column reads and writes all that is left of the triangle. Out of cache, LAPACK's panels do better.
inline constexpr int largest_fused_order = 640;

/// The elements of work that fused_hetrd needs: a triangle and four columns, padded to whole vectors.
constexpr std::size_t fused_hetrd_work_size(std::size_t n) {
  constexpr std::size_t most_lanes = 16;
  const std::size_t padded = (n + most_lanes - 1) / most_lanes * most_lanes;
  return padded * (padded + most_lanes) / 2 + 4 * padded;
}

/// Replaces the lower triangle of C by the reflectors of Q. `work` has the alignment of a workspace.
template <class T>
void fused_hetrd(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work,
                 int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
