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
    if (index >= 0) workspace_of(job).basis_exponents[index] = exponents[slot];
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
  Verdict verdict = has_b(job) ? factor_b(job, shared.exponents, factor) : Verdict{};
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
