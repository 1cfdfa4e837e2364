// The back-transformation, in vector code of our own.
#pragma once

#include <cstddef>
#include <span>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// The elements of work that unmtr needs, at any order up to n.
std::size_t unmtr_work_size(int n);

/// z = Q z, for the Q that hetrd left in C and tau. May overwrite C on and above its subdiagonal. `work` has the
/// alignment of a workspace.
template <class T>
void unmtr(Matrix<T> c, const T* tau, Block<T> z, std::span<T> work, int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
