// The reduction to standard form, by halving. Unlike LAPACK's, it makes no call for each column of a diagonal block.
#pragma once

#include <span>

#include "cpu/linalg/parallel.hpp"
#include "cpu/trsm.hpp"

namespace batcheig::cpu {

/// Up to here, doing twice the flops costs less than making more and smaller calls.
inline constexpr int largest_order_for_two_passes = 32;

template <class T>
void hegst_in_two_passes(ProblemType type, Block<T> a, Block<T> l, std::span<T> work) {
  for_each_lower(a.rows, [&](int i, int j) { a(j, i) = conjugate(a(i, j)); });
  if (type == ProblemType::ax_bx) {
    trsm(Quotient::left, l, a, work);
    trsm(Quotient::right_adjoint, l, a, work);
  } else {
    parallel::trmm(CblasLeft, CblasConjTrans, l, a);
    parallel::trmm(CblasRight, CblasNoTrans, l, a);
  }
  // Where L is ill conditioned, the errors in the two triangles are large, and harmless only together.
  for_each_lower(a.rows, [&](int i, int j) { a(i, j) = (a(i, j) + conjugate(a(j, i))) / Real<T>{2}; });
}

template <class T>
void add_to(Block<T> sum, Block<T> term) {
  // An entry from memory takes as long as many multiply-adds.
  const int parts = parallel::part_count<T>(16.0 * sum.rows * sum.columns);
  parallel::for_each_range(sum.columns, parts, [&](parallel::Range range) {
    for (int j = range.begin; j < range.begin + range.size; ++j) {
      for (int i = 0; i < sum.rows; ++i) sum(i, j) += term(i, j);
    }
  });
}

/// Replaces the lower triangle of A by that of L^-1 A L^-H, or of L^H A L for types 2 and 3. Overwrites the other one.
/// `work` is that of trsm at this order.
template <class T>
void hegst(ProblemType type, Block<T> a, Block<T> l, std::span<T> work) {
  if (a.rows <= largest_order_for_two_passes) return hegst_in_two_passes(type, a, l, work);

  const auto [a11, a21, a22] = halve(a);
  const auto [l11, l21, l22] = halve(l);

  // A21 gains a product in two halves. Between them, the update of the other diagonal block has rank 2k.
  const Block<T> half{work.data(), a21.rows, a21.columns};

  hegst(type, a11, l11, work);
  if (type == ProblemType::ax_bx) {
    trsm(Quotient::right_adjoint, l11, a21, work);
    parallel::hemm(-0.5, CblasRight, a11, l21, half);
    add_to(a21, half);
    parallel::her2k(-1, CblasNoTrans, a21, l21, a22);
    add_to(a21, half);
    trsm(Quotient::left, l22, a21, work);
  } else {
    parallel::trmm(CblasRight, CblasNoTrans, l11, a21);
    parallel::hemm(0.5, CblasLeft, a22, l21, half);
    add_to(a21, half);
    parallel::her2k(1, CblasConjTrans, a21, l21, a11);
    add_to(a21, half);
    parallel::trmm(CblasLeft, CblasConjTrans, l22, a21);
  }
  hegst(type, a22, l22, work);
}

}  // namespace batcheig::cpu
