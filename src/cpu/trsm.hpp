// Division by a Cholesky factor.
#pragma once

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/micropanel.hpp"
#include "cpu/linalg/parallel.hpp"

namespace batcheig::cpu {

/// On one core. Halving leaves most of the work to gemm, which is much faster than the BLAS's trsm.
template <class T>
void trsm_by_halves(Quotient quotient, Block<T> l, Block<T> x) {
  if (l.rows <= largest_micropanel_order) return micropanel_trsm(quotient, l, x);
  const auto [l11, l21, l22] = halve(l);
  const bool right = quotient == Quotient::right_adjoint;
  const Block<T> x1 = right ? x.part(0, 0, x.rows, l11.rows) : x.part(0, 0, l11.rows, x.columns);
  const Block<T> x2 = right ? x.part(0, l11.rows, x.rows, l22.rows) : x.part(l11.rows, 0, l22.rows, x.columns);
  if (quotient == Quotient::left_adjoint) {
    trsm_by_halves(quotient, l22, x2);
    blas::gemm(-1, CblasConjTrans, l21, x2, 1, x1);
    trsm_by_halves(quotient, l11, x1);
    return;
  }
  trsm_by_halves(quotient, l11, x1);
  if (right) {
    blas::add_outer(-1, CblasNoTrans, x1, l21, x2);
  } else {
    blas::gemm(-1, CblasNoTrans, l21, x1, 1, x2);
  }
  trsm_by_halves(quotient, l22, x2);
}

/// Replaces x by the quotient.
template <class T>
void trsm(Quotient quotient, Block<T> l, Block<T> x) {
  const CBLAS_SIDE side = quotient == Quotient::right_adjoint ? CblasRight : CblasLeft;
  parallel::for_each_part(side, x, [&](auto cut) { trsm_by_halves(quotient, l, cut(x)); });
}

}  // namespace batcheig::cpu
