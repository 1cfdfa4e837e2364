// The scratch of verification. A is in the workspace's own matrix.
#pragma once

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// One column's share of each 1-norm.
template <class R>
struct ColumnSums {
  R a;
  R b;
  R z;
  R residual;
  R departure;  ///< Of the Gram matrix from I.
};

template <class T>
struct VerifyScratch {
  View<T> b;
  View<T> z;
  View<T> inner;  ///< B Z. For type 3, A Z and later L^-1 Z.
  View<T> outer;  ///< The side of the equation that has A in it.
  View<T> gram;
  ColumnSums<Real<T>>* sums;

  template <class Memory>
  BATCHEIG_HOST_DEVICE VerifyScratch(Memory& memory, int n)
      : b(take_square<T>(memory, n)),
        z(take_square<T>(memory, n)),
        inner(take_square<T>(memory, n)),
        outer(take_square<T>(memory, n)),
        gram(take_square<T>(memory, n)),
        sums(memory.template take<ColumnSums<Real<T>>>(n)) {}
};

}  // namespace batcheig::kernels
