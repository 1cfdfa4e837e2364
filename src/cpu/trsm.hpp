// Division by a Cholesky factor.
#pragma once

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/micropanel.hpp"
#include "cpu/linalg/parallel.hpp"

namespace batcheig::cpu {

/// Replaces x by the quotient.
template <class T>
void trsm(Quotient quotient, Block<T> l, Block<T> x) {
  const CBLAS_SIDE side = quotient == Quotient::right_adjoint ? CblasRight : CblasLeft;
  parallel::for_each_part(side, x, [&](auto cut) {
    if (l.rows <= largest_micropanel_order) return micropanel_trsm(quotient, l, cut(x));
    blas::trsm(side, quotient == Quotient::left ? CblasNoTrans : CblasConjTrans, l, cut(x));
  });
}

}  // namespace batcheig::cpu
