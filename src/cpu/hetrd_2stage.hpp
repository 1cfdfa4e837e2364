// The reduction to tridiagonal form in two stages, for eigenvalues alone.
//
// hetrd reads the triangle once for each column, and so waits for memory once that outgrows the cache. Two stages read
// it once for each panel. They are of no use for vectors, whose way back would take twice as long.
#pragma once

#include <cstddef>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// Whether they are faster than hetrd on that many cores. The second stage uses only one.
template <class T>
bool two_stages_are_faster(int n, int cores) {
  constexpr double least_bytes_for_each_core = core::is_complex<T> ? 12e6 : 6e6;
  return 0.5 * n * n * sizeof(T) > least_bytes_for_each_core * cores;
}

/// The elements of work. At the orders where two stages are faster, that of hetrd is larger.
std::size_t hetrd_2stage_work_size(int n);

/// Uses up the lower triangle of C.
template <class T>
void hetrd_2stage(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* work,
                  int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
