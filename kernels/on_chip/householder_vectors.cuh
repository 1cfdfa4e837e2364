// What the threads of the on-chip hetrd pass to each other through shared memory. tridiagonalise.cuh has the letters.
#pragma once

#include "kernels/hetrd/reflector.cuh"
#include "kernels/on_chip/fragment.cuh"

namespace batcheig::kernels {

template <class T>
struct ReducedColumn {
  Reflector<T> reflector;
  Real<T> diagonal;
};

/// Indexed like the RegisterMatrix.
template <class Matrix>
struct HouseholderVectors {
  using T = typename Matrix::Scalar;
  static constexpr int order = Matrix::order;
  static constexpr int bank_shift = 4;  ///< Lets the tensor cores' operands come from v and w without a conflict.

  T* v;
  T* w;
  T* x;
  T* leading;  ///< The entries of its column that x leaves out: on the diagonal, and next to it.
  T* column;   ///< A e_k.
  T* product;  ///< A x.
  Real<T>* terms_of_dot;
  Real<T>* terms_of_norm;
  ReducedColumn<T>* reduced;
  T* overflow;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit HouseholderVectors(Memory& memory)
      : v(memory.template take<T>(order + bank_shift)),
        w(memory.template take<T>(order + bank_shift)),
        x(memory.template take<T>(order)),
        leading(memory.template take<T>(fragment_order)),
        column(memory.template take<T>(order)),
        product(memory.template take<T>(order)),
        terms_of_dot(memory.template take<Real<T>>(order)),
        terms_of_norm(memory.template take<Real<T>>(order)),
        reduced(memory.template take<ReducedColumn<T>>(1)),
        overflow(memory.template take<T>(Matrix::overflow_entries)) {}

  /// As if a reflector had come before that changes nothing.
  BATCHEIG_DEVICE void clear() const {
    static_assert(order <= Matrix::threads);
    if (const int row = hw::thread(); row < order) v[row] = w[row] = x[row] = column[row] = product[row] = T{};
    if (hw::thread() != 0) return;
    leading[1] = T{};
    *reduced = {};
  }
};

}  // namespace batcheig::kernels
