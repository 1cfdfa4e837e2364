#include "cpu/host_gemm.hpp"

#include <gtest/gtest.h>

#include <complex>
#include <vector>

#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

using Gaussian = std::complex<double>;

/// Small whole numbers, so that every order of summation gives the same product.
std::vector<Gaussian> whole_numbers(int count, int seed) {
  std::vector<Gaussian> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = {(i * seed) % 7 - 3., (i + seed) % 5 - 2.};
  return numbers;
}

Gaussian entry_of(const Operand<Gaussian>& x, int i, int j) {
  if (x.op == Op::none) return x.data[i + j * x.ld];
  return x.op == Op::adjoint ? std::conj(x.data[j + i * x.ld]) : x.data[j + i * x.ld];
}

void expect_exact_product(int m, int n, int k, Op op_a, Op op_b) {
  constexpr int ld = 211;
  constexpr Gaussian alpha{2, 1};
  constexpr Gaussian beta{-1, 3};
  const std::vector<Gaussian> a_entries = whole_numbers(ld * ld, 2);
  const std::vector<Gaussian> b_entries = whole_numbers(ld * ld, 3);
  const Operand<Gaussian> a{a_entries.data(), ld, op_a};
  const Operand<Gaussian> b{b_entries.data(), ld, op_b};
  std::vector<Gaussian> c = whole_numbers(ld * ld, 4);
  std::vector<Gaussian> expected = c;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      expected[i + j * ld] *= beta;
      for (int l = 0; l < k; ++l) expected[i + j * ld] += alpha * entry_of(a, i, l) * entry_of(b, l, j);
    }
  }
  host_gemm(m, n, k, alpha, a, b, beta, c.data(), ld);
  EXPECT_TRUE(c == expected) << m << " x " << n;
}

TEST(HostGemm, PanelsOfRowsOrColumnsMakeTheWholeProduct) {
  const ThreadLimit limit(core_count());
  for (const Op op_a : {Op::none, Op::transpose, Op::adjoint}) {
    for (const Op op_b : {Op::none, Op::transpose, Op::adjoint}) {
      expect_exact_product(201, 53, 90, op_a, op_b);
      expect_exact_product(53, 201, 90, op_a, op_b);
    }
  }
}

}  // namespace
}  // namespace batcheig::cpu
