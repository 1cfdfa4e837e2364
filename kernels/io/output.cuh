// Undoing the scaling of input.cuh, and writing the caller's outputs.
#pragma once

#include <cstdint>

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// What a row of the eigenvectors is divided by on its way out, as a power of two, given its basis exponent.
BATCHEIG_DEVICE int exponent_for_vectors(int exponent, ProblemType type) {
  return type == ProblemType::bax_x ? -exponent : exponent;
}

/// Once the outputs are stored.
template <class T>
BATCHEIG_DEVICE Info final_info(const ProblemDescriptor<T>& problem) {
  if (has_failed(problem)) return problem.info;
  if (!has_eigenpairs(problem)) return {Status::no_convergence, Stage::stedc};
  return problem.overflowed != 0 ? Info{Status::not_finite, Stage::store} : Info{};
}

/// Returns whether the value is finite.
template <class T>
BATCHEIG_DEVICE bool write_value(const ProblemDescriptor<T>& problem, int index) {
  const Real<T> value = times_power_of_two(problem.eigenpairs[index], problem.a_exponent);
  problem.values[index] = value;
  return is_finite(value);
}

template <class T>
BATCHEIG_DEVICE std::int64_t place_of(const OutputMatrix<T>& output, int row, int column) {
  return output.transposed ? column + row * output.ld : row + column * output.ld;
}

template <class T>
BATCHEIG_DEVICE void write_entry(const OutputMatrix<T>& output, int row, int column, T value) {
  const std::int64_t index = place_of(output, row, column);
  if constexpr (is_complex<T>) {
    output.data[2 * index] = value.re;
    output.data[2 * index + 1] = value.im;
  } else {
    output.data[index] = value;
  }
}

}  // namespace batcheig::kernels
