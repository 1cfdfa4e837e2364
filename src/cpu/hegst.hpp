// The reduction to standard form, by halving. Unlike LAPACK's, it makes no call for each column of a diagonal block.
#pragma once

#include <cstddef>

#include "cpu/linalg/blas.hpp"
#include "cpu/trsm.hpp"

namespace batcheig::cpu {

/// Up to here, doing twice the flops costs less than making more and smaller calls.
inline constexpr int largest_order_for_two_passes = 64;

constexpr std::size_t hegst_work_size(std::size_t n) { return n * n / 4; }

template <class T>
void hegst_in_two_passes(ProblemType type, Block<T> a, Block<T> l) {
  for_each_lower(a.rows, [&](int i, int j) { a(j, i) = conjugate(a(i, j)); });
  if (type == ProblemType::ax_bx) {
    trsm(Quotient::left, l, a);
    trsm(Quotient::right_adjoint, l, a);
  } else {
    blas::trmm(CblasLeft, CblasConjTrans, l, a);
    blas::trmm(CblasRight, CblasNoTrans, l, a);
  }
  // Where L is ill conditioned, the errors in the two triangles are large, and harmless only together.
  for_each_lower(a.rows, [&](int i, int j) { a(i, j) = (a(i, j) + conjugate(a(j, i))) / Real<T>{2}; });
}

/// Replaces the lower triangle of A by that of L^-1 A L^-H, or of L^H A L for types 2 and 3. Overwrites the other one.
template <class T>
void hegst(ProblemType type, Block<T> a, Block<T> l, T* work) {
  if (a.rows <= largest_order_for_two_passes) return hegst_in_two_passes(type, a, l);

  // The BLAS kernels are fastest on whole tiles.
  constexpr int tile = 8;
  const int n1 = (a.rows + tile) / (2 * tile) * tile;
  const int n2 = a.rows - n1;
  const Block<T> a11 = a.part(0, 0, n1, n1);
  const Block<T> a21 = a.part(n1, 0, n2, n1);
  const Block<T> a22 = a.part(n1, n1, n2, n2);
  const Block<T> l11 = l.part(0, 0, n1, n1);
  const Block<T> l21 = l.part(n1, 0, n2, n1);
  const Block<T> l22 = l.part(n1, n1, n2, n2);

  // A21 gains a product in two halves. Between them, the update of the other diagonal block has rank 2k.
  const Block<T> half{work, n2, n1};
  const auto add_half = [&] {
    for (int j = 0; j < n1; ++j) {
      for (int i = 0; i < n2; ++i) a21(i, j) += half(i, j);
    }
  };

  hegst(type, a11, l11, work);
  if (type == ProblemType::ax_bx) {
    trsm(Quotient::right_adjoint, l11, a21);
    blas::hemm(-0.5, CblasRight, a11, l21, half);
    add_half();
    blas::her2k(-1, CblasNoTrans, a21, l21, a22);
    add_half();
    trsm(Quotient::left, l22, a21);
  } else {
    blas::trmm(CblasRight, CblasNoTrans, l11, a21);
    blas::hemm(0.5, CblasLeft, a22, l21, half);
    add_half();
    blas::her2k(1, CblasConjTrans, a21, l21, a11);
    add_half();
    blas::trmm(CblasLeft, CblasConjTrans, l22, a21);
  }
  hegst(type, a22, l22, work);
}

}  // namespace batcheig::cpu
