// Reading and scaling the caller's matrices. With D a diagonal of powers of two, the kernels solve for D B D, whose
// diagonal lies in [1, 4), and D A D / 2^a_exponent, whose largest entry lies in [1, 2). No bit is lost, and no square
// that matters can overflow or underflow. Types 2 and 3 have D^-1 A D^-1 instead.
#pragma once

#include <cstdint>

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// Stands for NaN or Inf, and wins every maximum.
inline constexpr int not_finite_exponent = 1 << 20;

/// An entry of the lower triangle.
template <class T>
BATCHEIG_DEVICE T read_entry(const InputTriangle<T>& input, int row, int column) {
  const int line = input.transposed ? row : column;
  const std::int64_t index = line * input.ld + (input.ld_growth * triangular(line) + (row + column - line));
  const Real<T>* data = hw::in_global(input.data);
  if constexpr (is_complex<T>) {
    const Real<T> imaginary = row == column ? 0 : data[2 * index + 1];
    return {data[2 * index], input.conjugated ? -imaginary : imaginary};
  } else {
    return data[index];
  }
}

/// floor(log2) of the larger part; more for a subnormal one, which so ends up scaled a little too low.
template <class T>
BATCHEIG_DEVICE int exponent_of(T x) {
  const int exponent = greater(stored_exponent(real(x)), stored_exponent(imag(x)));
  const int nonzero_parts = int{real(x) != 0} | int{imag(x) != 0};  // || would branch.
  const int of_finite = nonzero_parts != 0 ? exponent : no_exponent;
  return exponent > Limits<Real<T>>::largest_exponent ? not_finite_exponent : of_finite;
}

// Scaling moves an exponent by far less than this.
BATCHEIG_DEVICE bool stands_for_not_finite(int exponent) { return exponent > not_finite_exponent / 2; }

BATCHEIG_DEVICE Info not_finite_in(InputMatrix matrix) { return {Status::not_finite, Stage::load, 0, matrix}; }

/// What a row or column of A is divided by, as a power of two, if that of B is divided by two to `exponent`.
BATCHEIG_DEVICE int exponent_for_a(int exponent, ProblemType type) {
  return type == ProblemType::ax_bx ? exponent : -exponent;
}

/// A diagonal that is not positive stays as it is, for potrf to find.
template <std::floating_point R>
BATCHEIG_DEVICE int basis_exponent(R diagonal) {
  return diagonal > 0 && is_finite(diagonal) ? std::ilogb(diagonal) >> 1 : 0;
}

template <class T>
BATCHEIG_DEVICE int basis_exponent(const ProblemDescriptor<T>& problem, int index) {
  if (borrows_factor(problem)) return workspace_of(problem).basis_exponents[index];
  if (!has_b(problem)) return 0;
  return basis_exponent(real(read_entry(problem.b, index, index)));
}

}  // namespace batcheig::kernels
