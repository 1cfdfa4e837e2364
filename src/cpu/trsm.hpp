// Division by a Cholesky factor, in vector code of our own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

enum class Quotient : std::uint8_t {
  left,           ///< L^-1 x
  left_adjoint,   ///< L^-H x
  right_adjoint,  ///< x L^-H
};

/// The elements of work for an L of order up to n, and up to n right-hand sides.
std::size_t trsm_work_size(int n);

/// Replaces x by the quotient, for the lower triangle L. `work` has the alignment of a workspace.
template <class T>
void trsm(Quotient quotient, Block<T> l, Block<T> x, std::span<T> work, int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
