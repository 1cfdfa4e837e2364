// The first of two stages: from a dense matrix to a band, a block of reflectors at a time (Bischof, Lang and Sun).
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpu/linalg/parallel.hpp"

namespace batcheig::cpu {

/// The subdiagonals that it leaves. More would speed up its products, and slow down the second stage.
inline constexpr int bandwidth = 32;

constexpr std::size_t he2hb_work_size(int n) { return std::size_t{3} * bandwidth * (n + bandwidth); }

/// Replaces the panel by the R of its QR factorisation, and returns the V and T of Q = I - V T V^H in `v` and `t`.
template <class T>
void factorise_panel(Block<T> panel, Block<T> v, Block<T> t, T* work) {
  lapack::geqrt(panel.rows, panel.columns, panel.data, panel.ld, t.data, t.rows, work);
  for (int j = 0; j < v.columns; ++j) {
    std::fill_n(&v(0, j), j, T{});
    v(j, j) = 1;
    std::copy_n(&panel(j + 1, j), v.rows - j - 1, &v(j + 1, j));
    std::fill_n(&t(j + 1, j), t.rows - j - 1, T{});
  }
}

/// Leaves the band in the lower triangle of C. What lies below the band is of no use.
template <class T>
void he2hb(Matrix<T> c, T* work) {
  for (int top = bandwidth; top + 1 < c.n; top += bandwidth) {
    const int rows = c.n - top;
    const int reflectors = std::min(rows, bandwidth);
    const Index size = Index{rows} * reflectors;
    const Block<T> v{work, rows, reflectors};
    const Block<T> vt{work + size, rows, reflectors};
    const Block<T> w{work + 2 * size, rows, reflectors};
    const Block<T> square{work + 3 * size, reflectors, reflectors};
    const Block<T> trailing = c.whole().part(top, top, rows, rows);

    factorise_panel(c.whole().part(top, top - bandwidth, rows, bandwidth), v, square,
                    square.data + bandwidth * bandwidth);
    parallel::gemm(CblasNoTrans, v, square, vt);
    parallel::thin_hemm(trailing, vt, w);
    blas::gemm(1, CblasConjTrans, vt, w, 0, square);
    blas::gemm(-0.5, CblasNoTrans, v, square, 1, w);
    parallel::her2k(-1, CblasNoTrans, v, w, trailing);
  }
}

}  // namespace batcheig::cpu
