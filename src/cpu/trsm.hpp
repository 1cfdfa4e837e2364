// Division by a Cholesky factor.
#pragma once

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/sheaf.hpp"

namespace batcheig::cpu {

/// Replaces x by the quotient.
template <class T>
void trsm(Quotient quotient, Block<T> l, Block<T> x) {
  if (l.rows <= largest_sheaf_order) return sheaf_trsm(quotient, l, x);
  blas::trsm(quotient == Quotient::right_adjoint ? CblasRight : CblasLeft,
             quotient == Quotient::left ? CblasNoTrans : CblasConjTrans, l, x);
}

}  // namespace batcheig::cpu
