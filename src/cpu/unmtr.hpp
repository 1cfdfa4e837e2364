// The back-transformation, in level 3 calls on panels of reflectors. LAPACK adds two level 2 calls a reflector.
//
// The product of a panel's reflectors is I - V S^-H V^H, where S is the lower triangle of V^H V with 1 / conj(tau) on
// its diagonal. The cores first share the panels, to form each S, and then the columns of z.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/micropanel.hpp"
#include "cpu/linalg/parallel.hpp"

namespace batcheig::cpu {

/// Wider panels make fewer and faster calls, but their Gram matrices cost more.
constexpr int unmtr_panel_width(int n) { return n <= 512 ? 32 : 64; }

/// Each S, and the coefficients V^H z.
constexpr std::size_t unmtr_work_size(int n) { return std::size_t{2} * n * unmtr_panel_width(n); }

template <class T>
struct ReflectorPanel {
  /// The reflectors of C from the `first` on. `triangles` has a column for each reflector.
  ReflectorPanel(Matrix<T> c, int first, Block<T> triangles)
      : v{&c(first + 1, first), c.n - 1 - first, std::min(triangles.rows, c.n - 1 - first), c.n},
        s(triangles.part(0, first, v.columns, v.columns)) {}

  /// Fills in V, of which hetrd left the part below the diagonal, and forms S.
  void prepare(const T* tau) const {
    for (int j = 0; j < v.columns; ++j) {
      std::fill_n(&v(0, j), j, T{});
      v(j, j) = 1;
      if (tau[j] == T{}) std::fill_n(&v(0, j), v.rows, T{});
    }
    blas::gemm(1, CblasConjTrans, v, v, 0, s);
    for (int j = 0; j < v.columns; ++j) s(j, j) = tau[j] == T{} ? T{1} : tau[j] / std::norm(tau[j]);
  }

  /// Reflects the last rows of z.
  void apply(Block<T> z, T* work) const {
    const Block<T> rows = z.part(z.rows - v.rows, 0, v.rows, z.columns);
    const Block<T> coefficients{work, v.columns, z.columns};
    blas::gemm(1, CblasConjTrans, v, rows, 0, coefficients);
    blas::trsm(CblasLeft, CblasConjTrans, s, coefficients);
    blas::gemm(-1, CblasNoTrans, v, coefficients, 1, rows);
  }

  Block<T> v;
  Block<T> s;
};

/// z = Q z, for the Q that hetrd left in C and tau. May overwrite C on and above its subdiagonal.
template <class T>
void unmtr(Matrix<T> c, const T* tau, Block<T> z, T* work) {
  if (c.n <= largest_micropanel_order) {
    return parallel::for_each_part(CblasLeft, z, [&](auto cut) { micropanel_unmtr(c, tau, cut(z)); });
  }
  const int width = unmtr_panel_width(c.n);
  const int panels = (c.n - 1 + width - 1) / width;
  const Block<T> triangles{work, width, c.n};
  share_out(panels, [&](int k) { ReflectorPanel(c, k * width, triangles).prepare(tau + k * width); });

  const Block<T> coefficients{work + Index{width} * c.n, width, z.columns};
  parallel::for_each_part(CblasLeft, z, [&](auto cut) {
    for (int k = panels - 1; k >= 0; --k) ReflectorPanel(c, k * width, triangles).apply(cut(z), cut(coefficients).data);
  });
}

}  // namespace batcheig::cpu
