// Problems with a closed form, in each kind of memory.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <numbers>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/support/device_copy.hpp"

namespace batcheig::test {

inline std::shared_ptr<double> copy_in(Memory memory, const std::vector<double>& entries) {
  const std::size_t bytes = entries.size() * sizeof(double);
  void* data = nullptr;
  if (memory == Memory::pageable) {
    data = std::malloc(bytes);
    std::ranges::copy(entries, static_cast<double*>(data));
    return {static_cast<double*>(data), std::free};
  }
  EXPECT_EQ(memory == Memory::pinned ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes), cudaSuccess);
  EXPECT_EQ(cudaMemcpy(data, entries.data(), bytes, cudaMemcpyDefault), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  return {static_cast<double*>(data), memory == Memory::pinned ? cudaFreeHost : cudaFree};
}

/// A chain of sites with a hopping of -1 and an overlap of 1/4. Each leading block is a shorter chain, and NaN stands
/// in the upper triangle.
struct Chain {
  Chain(Index sites, Memory memory) : ld(sites), a(matrix(0, -1, memory)), b(matrix(1, 0.25, memory)) {}

  static double eigenvalue(Index n, Index k) {
    const double bond = 2 * std::cos(std::numbers::pi * static_cast<double>(k + 1) / static_cast<double>(n + 1));
    return -bond / (1 + bond / 4);
  }

  [[nodiscard]] std::shared_ptr<double> matrix(double diagonal, double neighbour, Memory memory) const {
    std::vector<double> entries(ld * ld);
    for (Index j = 0; j < ld; ++j) {
      for (Index i = 0; i < ld; ++i) entries[i + j * ld] = i < j ? NAN : i == j ? diagonal : i == j + 1 ? neighbour : 0;
    }
    return copy_in(memory, entries);
  }

  Index ld;
  std::shared_ptr<double> a;
  std::shared_ptr<double> b;
};

/// Room for a batch of leading blocks of a chain. The eigenvalues go to pageable memory.
class Chains {
 public:
  Chains(const Chain& chain, Index room, Memory memory)
      : chain_(&chain), values_(room * chain.ld), vectors_(copy_in(memory, std::vector<double>(room * square()))) {
    problems.reserve(room);
  }

  void add(Index n) {
    const auto k = static_cast<Index>(problems.size());
    values_[k * chain_->ld] = NAN;
    problems.push_back({.a = {chain_->a.get(), n, chain_->ld},
                        .b = {chain_->b.get(), n, chain_->ld},
                        .values = &values_[k * chain_->ld],
                        .vectors = {vectors_.get() + k * square(), n, chain_->ld}});
  }

  /// With the vectors of a call that verified them.
  void expect_correct(const Report& report) const {
    for (std::size_t k = 0; k < problems.size(); ++k) {
      const Index n = problems[k].a.n;
      ASSERT_EQ(report[k].status, Status::ok);
      ASSERT_LE(report[k].residual, 5);
      ASSERT_LE(report[k].orthogonality, 30);
      for (Index i = 0; i < n; ++i) ASSERT_NEAR(problems[k].values[i], Chain::eigenvalue(n, i), 1e-13) << n;
    }
  }

  /// The lowest state of a chain is half a sine wave.
  void expect_vectors_arrived() const {
    for (const Problem<double>& problem : problems) {
      const Index n = problem.a.n;
      std::vector<double> lowest(n);
      ASSERT_EQ(cudaMemcpy(lowest.data(), problem.vectors.data, n * sizeof(double), cudaMemcpyDefault), cudaSuccess);
      const double step = std::numbers::pi / static_cast<double>(n + 1);
      for (Index i = 0; i < n; ++i) ASSERT_NEAR(lowest[i] / lowest[0], std::sin((i + 1) * step) / std::sin(step), 1e-6);
    }
  }

  std::vector<Problem<double>> problems;

 private:
  [[nodiscard]] Index square() const { return chain_->ld * chain_->ld; }

  const Chain* chain_;
  std::vector<double> values_;
  std::shared_ptr<double> vectors_;
};

}  // namespace batcheig::test
