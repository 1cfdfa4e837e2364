// What a warp keeps in shared memory. Its size decides how many problems a multiprocessor works on at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/common/workspace.cuh"
#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// The memory for an Interleaved array. If it changes its Element, the whole warp must meet in between.
template <class Class>
struct Region {
  std::byte* start;

  template <class Element>
  [[nodiscard]] BATCHEIG_DEVICE Interleaved<Class, Element> as() const {
    return {hw::precomputed(reinterpret_cast<Element*>(start) + Class::problem())};
  }
};

template <class R>
struct alignas(2 * sizeof(R)) TridiagonalRow {
  R diagonal;
  R coupling;  ///< To the next row.
};

/// Where the arrays of Shared lie, for problems of order at most n.
template <class Class, class T>
struct Regions {
  using R = Real<T>;

  Region<Class> a, tridiagonal, scratch, ranks, b, inverse_diagonal, exponents;

  template <class Memory>
  BATCHEIG_HOST_DEVICE Regions(Memory& memory, int n, bool any_b, bool vectors)
      : a(take<T>(memory, triangular(n))),
        tridiagonal(take<TridiagonalRow<R>>(memory, n)),
        scratch(take<R>(memory, n * greater(2, vectors ? lesser(n, Class::staged_columns) : 0))),
        ranks(take<std::int8_t>(memory, n)),
        b(take<T>(memory, any_b ? triangular(n) : 0)),
        inverse_diagonal(take<R>(memory, any_b ? n : 0)),
        exponents(take<std::int16_t>(memory, any_b ? n : 0)) {}

  template <class Element, class Memory>
  BATCHEIG_HOST_DEVICE static Region<Class> take(Memory& memory, int count) {
    return {reinterpret_cast<std::byte*>(memory.template take<Element>(count * Class::problems))};
  }
};

/// The arrays of this lane's problem.
template <class Class, class T>
struct Shared {
  using R = Real<T>;

  Packed<Class, T> a;  ///< A, then C, then the reflectors with their tau on the diagonal.
  Interleaved<Class, TridiagonalRow<R>> tridiagonal;
  Region<Class> scratch;                       ///< Room for two real vectors, or for a part of S if vectors are wanted.
  Interleaved<Class, std::int8_t> ranks;       ///< The place of each eigenvalue in ascending order.
  Packed<Class, T> b;                          ///< B, then U.
  Interleaved<Class, R> inverse_diagonal;      ///< Of U.
  Interleaved<Class, std::int16_t> exponents;  ///< Of the basis.
  Region<Class> spare;                         ///< Room for n (n - 1) / 2 reals, from when T is known until S is.

  BATCHEIG_DEVICE Shared(const Regions<Class, T>& regions, bool vectors)
      : a{regions.a.template as<T>()},
        tridiagonal(regions.tridiagonal.template as<TridiagonalRow<R>>()),
        scratch(regions.scratch),
        ranks(regions.ranks.template as<std::int8_t>()),
        b{regions.b.template as<T>()},
        inverse_diagonal(regions.inverse_diagonal.template as<R>()),
        exponents(regions.exponents.template as<std::int16_t>()),
        spare(vectors ? regions.scratch : regions.a) {}
};

}  // namespace batcheig::kernels::tiny
