// How the problems of a warp share its lanes and its shared memory.
//
// Indices run backwards: i stands for the caller's n - 1 - i. The caller's lower triangle so becomes an upper one, and
// what is left to do after each step of a reduction is a leading block, which lies in the same place for every n.
#pragma once

#include <cstdint>

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels::tiny {

/// Each problem, of order at most Order, has Lanes lanes, which take its rows in turn. No sum is ever split between
/// lanes, so every class gives the same bits.
template <int Order, int Lanes>
struct SizeClass {
  static_assert(Order % Lanes == 0 && warp_size % Lanes == 0);
  static constexpr int order = Order;
  static constexpr int lanes = Lanes;
  static constexpr int slices = Order / Lanes;        ///< The rows of a lane.
  static constexpr int problems = warp_size / Lanes;  ///< Of a warp.

  BATCHEIG_DEVICE static int problem() { return lane() % problems; }
  BATCHEIG_DEVICE static int row(int slice) { return slice * Lanes + (Lanes == 1 ? 0 : lane() / problems); }
  BATCHEIG_DEVICE static bool is_leader() { return row(0) == 0; }

  /// Calls visit(slice, row) for this lane's rows below `end`.
  template <class Visit>
  BATCHEIG_DEVICE static void for_each_row(int end, Visit visit) {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < slices; ++slice) {
      if (row(slice) < end) visit(slice, row(slice));
    }
  }

  BATCHEIG_DEVICE static int from_leader(int x) { return Lanes == 1 ? x : hw::shuffle(x, problem()); }

  BATCHEIG_DEVICE static int max_over_problem(int x) {
    BATCHEIG_UNROLL
    for (int mask = problems; mask < warp_size; mask *= 2) x = greater(x, hw::shuffle_xor(x, mask));
    return x;
  }
};

/// An array for each problem, entry by entry side by side. Neighbouring lanes belong to different problems, and so use
/// different banks whichever entries they ask for.
template <class Class, class Element>
struct Interleaved {
  Element* data;

  BATCHEIG_DEVICE Element& operator[](int index) const { return data[index * Class::problems + Class::problem()]; }
  [[nodiscard]] BATCHEIG_DEVICE Interleaved from(int index) const { return {data + index * Class::problems}; }

  /// The same memory for another use, which the whole warp must begin together.
  template <class Other>
  [[nodiscard]] BATCHEIG_DEVICE Interleaved<Class, Other> as() const {
    return {reinterpret_cast<Other*>(data)};
  }
};

/// An upper triangle, packed by columns.
template <class Class, class T>
struct Packed {
  Interleaved<Class, T> entries;

  [[nodiscard]] BATCHEIG_DEVICE Interleaved<Class, T> column(int j) const { return entries.from(triangular(j)); }
  BATCHEIG_DEVICE T& operator()(int i, int j) const { return column(j)[i]; }
};

template <class R>
struct alignas(2 * sizeof(R)) TridiagonalRow {
  R diagonal;
  R coupling;  ///< To the next row.
};

template <class Class, class T>
struct Shared {
  using R = Real<T>;

  Packed<Class, T> a;  ///< A, then C, then the reflectors with their tau on the diagonal.
  Interleaved<Class, TridiagonalRow<R>> tridiagonal;
  Interleaved<Class, R> scratch;               ///< Room for three real vectors, or for S if vectors are wanted.
  Interleaved<Class, std::int8_t> ascending;   ///< The rows of the diagonalised T, from its lowest eigenvalue up.
  Packed<Class, T> b;                          ///< B, then U.
  Interleaved<Class, R> inverse_diagonal;      ///< Of U.
  Interleaved<Class, std::int16_t> exponents;  ///< Of the basis.

  template <class Memory>
  BATCHEIG_HOST_DEVICE Shared(Memory& memory, int n, bool any_b, bool vectors)
      : a{take<T>(memory, triangular(n))},
        tridiagonal(take<TridiagonalRow<R>>(memory, n)),
        scratch(take<R>(memory, n * greater(3, vectors ? n : 0))),
        ascending(take<std::int8_t>(memory, n)),
        b{take<T>(memory, any_b ? triangular(n) : 0)},
        inverse_diagonal(take<R>(memory, any_b ? n : 0)),
        exponents(take<std::int16_t>(memory, any_b ? n : 0)) {}

 private:
  template <class Element, class Memory>
  BATCHEIG_HOST_DEVICE static Interleaved<Class, Element> take(Memory& memory, int count) {
    return {memory.template take<Element>(count * Class::problems)};
  }
};

/// All lanes go through the steps of the warp's largest problem, since they meet in each.
struct Orders {
  int own;  ///< Zero if this lane's problem has no part in a stage.
  int largest;

  BATCHEIG_DEVICE explicit Orders(int n) : own(n), largest(hw::max_in_warp(n)) {}

  /// The order of the block that step k works on, which is empty for a problem that has no column k.
  [[nodiscard]] BATCHEIG_DEVICE int block(int k) const { return k < own ? k : 0; }
};

}  // namespace batcheig::kernels::tiny
