// From the caller's A and B to a tridiagonal matrix in one launch, a block for each problem.
#pragma once

#include <algorithm>

#include "kernels/io/input.cuh"
#include "kernels/on_chip/cholesky.cuh"
#include "kernels/on_chip/tridiagonalise.cuh"

namespace batcheig::kernels {

template <class Matrix>
struct ReduceShared {
  static constexpr int warps = Matrix::threads / warp_size;

  int* exponents;  ///< Of the basis, indexed like the RegisterMatrix.
  int* warp_slots;
  std::byte* stage;  ///< A SharedFactor, then HouseholderVectors.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit ReduceShared(Memory& memory)
      : exponents(memory.template take<int>(Matrix::order)),
        warp_slots(memory.template take<int>(warps)),
        stage(memory.template take<std::byte>(0)) {}

  static std::size_t bytes(int n) {
    return bytes_of<ReduceShared>() +
           std::max(bytes_of<SharedFactor<Matrix>>(n), bytes_of<HouseholderVectors<Matrix>>());
  }
};

template <class Matrix, class T>
BATCHEIG_DEVICE void find_basis_exponents(const ProblemDescriptor<T>& problem, int* exponents) {
  if (const int slot = hw::thread(); slot < Matrix::order) {
    const int index = slot - (Matrix::order - problem.n);
    exponents[slot] = index < 0 ? 0 : basis_exponent(problem, index);
    if (index >= 0 && !borrows_factor(problem)) workspace_of(problem).basis_exponents[index] = exponents[slot];
  }
  hw::sync_block();
}

template <class Matrix, class T>
BATCHEIG_DEVICE Info factor_b(const ProblemDescriptor<T>& problem, const int* exponents,
                              const SharedFactor<Matrix>& factor) {
  Matrix b;
  b.load(problem.n, [input = problem.b](int i, int j) { return read_entry(input, i, j); });
  bool finite = true;
  b.for_each([&](T& x, int i, int j) {
    finite &= is_finite(x);
    x = times_power_of_two(x, -exponents[i] - exponents[j]);
  });
  if (hw::any_in_block(!finite)) return not_finite_in(InputMatrix::b);
  const int minor = eliminate(b, problem.n, factor);
  if (minor != 0) return {Status::not_positive_definite, Stage::potrf, minor, InputMatrix::b};
  normalise_factor(problem.n, factor, workspace_of(problem).factor);
  return {};
}

/// Leaves `factor` as factor_b does, from the L that another problem has made.
template <class Matrix, class T>
BATCHEIG_DEVICE Info load_factor(const ProblemDescriptor<T>& problem, const SharedFactor<Matrix>& factor) {
  const Info info = inherited_info(problem);
  if (info.status != Status::ok) return info;
  const View<T> lower = workspace_of(problem).factor;
  const int offset = Matrix::order - problem.n;
  if (const int k = hw::thread(); k < Matrix::order) {
    factor.inverse_roots[k] = k < offset ? 0 : reciprocal(real(lower(k - offset, k - offset)));
  }
  hw::sync_block();
  for (int k = offset + Matrix::column(0); k < Matrix::order; k += Matrix::side) {
    for (int i = k + Matrix::row(0); i < Matrix::order; i += Matrix::side) {
      factor.column(k)[i] = lower(i - offset, k - offset) * factor.inverse_roots[k];
    }
  }
  return info;
}

/// Returns the exponent that A was scaled by.
template <class Matrix, class T>
BATCHEIG_DEVICE int load_a(const ProblemDescriptor<T>& problem, const ReduceShared<Matrix>& shared, Matrix& a) {
  a.load(problem.n, [input = problem.a](int i, int j) { return read_entry(input, i, j); });
  const int* exponents = shared.exponents;
  int largest = no_exponent;
  a.for_each([&](T& x, int i, int j) { largest = greater(largest, exponent_of(x) - exponents[i] - exponents[j]); });
  largest = max_over_block<ReduceShared<Matrix>::warps>(largest, shared.warp_slots);
  a.for_each([&](T& x, int i, int j) { x = times_power_of_two(x, -exponents[i] - exponents[j] - largest); });
  return largest;
}

template <class Matrix, int MinBlocks>
BATCHEIG_KERNEL(Matrix::threads, MinBlocks)
void reduce_kernel(ProblemDescriptor<typename Matrix::Scalar>* problems) {
  hw::await_previous_kernel();
  using T = typename Matrix::Scalar;
  ProblemDescriptor<T>& problem = problems[hw::block_x()];
  const int n = problem.n;
  if (n == 0) return;
  const auto shared = lay_out_shared<ReduceShared<Matrix>>();
  const auto factor = lay_out<SharedFactor<Matrix>>(shared.stage, n);

  find_basis_exponents<Matrix>(problem, shared.exponents);
  Info info;
  if (borrows_factor(problem)) {
    info = load_factor(problem, factor);
  } else if (has_b(problem)) {
    info = factor_b(problem, shared.exponents, factor);
  }
  if (!has_a(problem)) {
    if (hw::thread() == 0) problem.info = info;
    return;
  }

  Matrix a;
  const int a_exponent = load_a(problem, shared, a);
  if (stands_for_not_finite(a_exponent)) info = not_finite_in(InputMatrix::a);
  if (hw::thread() == 0) {
    problem.a_exponent = a_exponent;
    problem.info = info;
  }
  if (info.status != Status::ok) return;

  if (has_b(problem)) reduce_to_standard(a, n, factor);
  hw::sync_block();
  tridiagonalise(a, n, lay_out<HouseholderVectors<Matrix>>(shared.stage), Reduction<T>(problem, 0));
}

}  // namespace batcheig::kernels
