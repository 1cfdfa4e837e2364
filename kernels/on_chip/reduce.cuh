// From the caller's A and B to a tridiagonal matrix in one launch, a block for each job.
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
BATCHEIG_DEVICE void find_basis_exponents(const Job<T>& job, int* exponents) {
  if (const int slot = hw::thread(); slot < Matrix::order) {
    const int index = slot - (Matrix::order - job.n);
    exponents[slot] = index < 0 ? 0 : basis_exponent(job, index);
    if (index >= 0 && !borrows_factor(job)) workspace_of(job).basis_exponents[index] = exponents[slot];
  }
  hw::sync_block();
}

template <class Matrix, class T>
BATCHEIG_DEVICE Verdict factor_b(const Job<T>& job, const int* exponents, const SharedFactor<Matrix>& factor) {
  Matrix b;
  b.load(job.n, [input = job.b](int i, int j) { return read_entry(input, i, j); });
  bool finite = true;
  b.for_each([&](T& x, int i, int j) {
    finite &= is_finite(x);
    x = times_power_of_two(x, -exponents[i] - exponents[j]);
  });
  if (hw::any_in_block(!finite)) return {Status::not_finite, Stage::load};
  const int minor = eliminate(b, job.n, factor);
  if (minor != 0) return {Status::not_positive_definite, Stage::potrf, minor};
  normalise_factor(job.n, factor, workspace_of(job).factor);
  return {};
}

/// Leaves `factor` as factor_b does, from the L that another job has made.
template <class Matrix, class T>
BATCHEIG_DEVICE Verdict load_factor(const Job<T>& job, const SharedFactor<Matrix>& factor) {
  const Verdict verdict = inherited_verdict(job);
  if (verdict.status != Status::ok) return verdict;
  const View<T> lower = workspace_of(job).factor;
  const int offset = Matrix::order - job.n;
  if (const int k = hw::thread(); k < Matrix::order) {
    factor.inverse_roots[k] = k < offset ? 0 : reciprocal(real(lower(k - offset, k - offset)));
  }
  hw::sync_block();
  for (int k = offset + Matrix::column(0); k < Matrix::order; k += Matrix::side) {
    for (int i = k + Matrix::row(0); i < Matrix::order; i += Matrix::side) {
      factor.column(k)[i] = lower(i - offset, k - offset) * factor.inverse_roots[k];
    }
  }
  return verdict;
}

/// Returns the exponent that A was scaled by.
template <class Matrix, class T>
BATCHEIG_DEVICE int load_a(const Job<T>& job, const ReduceShared<Matrix>& shared, Matrix& a) {
  a.load(job.n, [input = job.a](int i, int j) { return read_entry(input, i, j); });
  const int* exponents = shared.exponents;
  int largest = no_exponent;
  a.for_each([&](T& x, int i, int j) { largest = greater(largest, exponent_of(x) - exponents[i] - exponents[j]); });
  largest = max_over_block<ReduceShared<Matrix>::warps>(largest, shared.warp_slots);
  a.for_each([&](T& x, int i, int j) { x = times_power_of_two(x, -exponents[i] - exponents[j] - largest); });
  return largest;
}

template <class Matrix, int MinBlocks>
BATCHEIG_KERNEL(Matrix::threads, MinBlocks)
void reduce_kernel(Job<typename Matrix::Scalar>* jobs) {
  using T = typename Matrix::Scalar;
  Job<T>& job = jobs[hw::block_x()];
  const int n = job.n;
  const auto shared = carve_shared<ReduceShared<Matrix>>();
  const auto factor = carve<SharedFactor<Matrix>>(shared.stage, n);

  find_basis_exponents<Matrix>(job, shared.exponents);
  Verdict verdict;
  if (borrows_factor(job)) {
    verdict = load_factor(job, factor);
  } else if (has_b(job)) {
    verdict = factor_b(job, shared.exponents, factor);
  }
  if (!has_a(job)) {
    if (hw::thread() == 0) job.verdict = verdict;
    return;
  }

  Matrix a;
  const int a_exponent = load_a(job, shared, a);
  if (stands_for_not_finite(a_exponent)) verdict = {Status::not_finite, Stage::load};
  if (hw::thread() == 0) {
    job.a_exponent = a_exponent;
    job.verdict = verdict;
  }
  if (verdict.status != Status::ok) {
    clear_tridiagonal(job);
    return;
  }

  if (has_b(job)) reduce_to_standard(a, n, factor);
  hw::sync_block();
  tridiagonalise(a, n, carve<HouseholderVectors<Matrix>>(shared.stage), Reduction<T>(job, 0));
}

}  // namespace batcheig::kernels
