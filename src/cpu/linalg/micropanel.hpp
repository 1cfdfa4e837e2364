// trsm and unmtr for small orders, without the BLAS.
//
// At these orders the BLAS spends much of a call on setting it up. These work on a micropanel at a time: as many
// columns as a vector has lanes, packed row by row, all in the nearest cache.
#pragma once

#include <cstdint>

#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/vector_width.hpp"

namespace batcheig::cpu {

/// A micropanel of this order is 32 KB of stack at most.
inline constexpr int largest_micropanel_order = 256;

enum class Quotient : std::uint8_t {
  left,           ///< L^-1 x
  left_adjoint,   ///< L^-H x
  right_adjoint,  ///< x L^-H
};

/// Replaces x by the quotient, for a lower triangular L with a real diagonal.
template <class T>
void micropanel_trsm(Quotient quotient, Block<T> l, Block<T> x, int vector_bytes = widest_vector_bytes());

/// z = Q z, for the Q that hetrd left in C and tau.
template <class T>
void micropanel_unmtr(Matrix<T> c, const T* tau, Block<T> z, int vector_bytes = widest_vector_bytes());

}  // namespace batcheig::cpu
