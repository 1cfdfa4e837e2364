// The reduction to tridiagonal form, in vector code of our own. Its reflectors follow LAPACK's convention.
#pragma once

#include <cstddef>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// The elements of work that hetrd needs, at any order up to n and on any number of cores.
std::size_t hetrd_work_size(int n);

/// Writes the reflectors of Q below the subdiagonal of C. `work` has the alignment of a workspace.
template <class T>
void hetrd(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work, int cores,
           int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
