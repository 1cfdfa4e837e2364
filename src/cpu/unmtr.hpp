// The back-transformation, in four level 3 calls a panel of reflectors. LAPACK adds two level 2 calls a reflector.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/sheaf.hpp"

namespace batcheig::cpu {

/// Wider panels make fewer and faster calls, but their Gram matrices cost more.
constexpr int unmtr_panel_width(int n) { return n <= 512 ? 32 : 64; }

constexpr std::size_t unmtr_work_size(int n) { return std::size_t{2} * n * unmtr_panel_width(n); }

/// z = H_1 ... H_k z, for the k reflectors whose tails lie below the diagonal of V, which is filled in.
/// Their product is I - V S^-H V^H, where S is the lower triangle of V^H V with 1 / conj(tau) on its diagonal.
template <class T>
void apply_panel(Block<T> v, const T* tau, Block<T> z, T* work) {
  const int k = v.columns;
  for (int j = 0; j < k; ++j) {
    std::fill_n(&v(0, j), j, T{});
    v(j, j) = 1;
    if (tau[j] == T{}) std::fill_n(&v(0, j), v.rows, T{});
  }
  const Block<T> s{work, k, k};
  blas::gemm(1, CblasConjTrans, v, v, 0, s);
  for (int j = 0; j < k; ++j) s(j, j) = tau[j] == T{} ? T{1} : tau[j] / std::norm(tau[j]);

  const Block<T> coefficients{work + k * k, k, z.columns};
  blas::gemm(1, CblasConjTrans, v, z, 0, coefficients);
  blas::trsm(CblasLeft, CblasConjTrans, s, coefficients);
  blas::gemm(-1, CblasNoTrans, v, coefficients, 1, z);
}

/// z = Q z, for the Q that hetrd left in C and tau. May overwrite C on and above its subdiagonal.
template <class T>
void unmtr(Matrix<T> c, const T* tau, Block<T> z, T* work) {
  if (z.columns == 0) return;
  if (c.n <= largest_sheaf_order) return sheaf_unmtr(c, tau, z);
  const int reflectors = c.n - 1;
  const int width = unmtr_panel_width(c.n);
  for (int panel = (reflectors + width - 1) / width - 1; panel >= 0; --panel) {
    const int first = panel * width;
    const int rows = reflectors - first;
    const Block<T> v{&c(first + 1, first), rows, std::min(width, rows), c.n};
    apply_panel(v, tau + first, z.part(first + 1, 0, rows, z.columns), work);
  }
}

}  // namespace batcheig::cpu
