// How the problems of a warp share its lanes and its shared memory.
//
// Indices run backwards: i stands for the caller's n - 1 - i. The caller's lower triangle so becomes an upper one, and
// what is left to do after each step of a reduction is a leading block, which lies in the same place for every n.
#pragma once

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"
#include "kernels/tiny/tiny.hpp"

namespace batcheig::kernels::tiny {

/// Each problem, of order at most Order, has Lanes lanes, which take its rows in turn. Every class gives the same bits.
template <int Order, int Lanes>
struct SizeClass {
  static_assert(Order % 2 == 0 && Order % Lanes == 0 && warp_size % Lanes == 0);
  static constexpr int order = Order;
  static constexpr int lanes = Lanes;
  static constexpr int slices = Order / Lanes;        ///< The rows of a lane.
  static constexpr int problems = warp_size / Lanes;  ///< Of a warp.
  /// S passes through shared memory in two parts, so that more problems fit. These are the columns of the first.
  static constexpr int staged_columns = ceil_div(slices, 2) * Lanes;

  BATCHEIG_DEVICE static int problem() { return lane() % problems; }
  BATCHEIG_DEVICE static int row(int slice) {
    return slice * Lanes + static_cast<int>(static_cast<unsigned>(lane()) / problems);
  }
  BATCHEIG_DEVICE static bool is_leader() { return row(0) == 0; }

  /// Gives each lane of a problem what `combine` makes of all their values.
  template <class Number, class Combine>
  BATCHEIG_DEVICE static Number reduce(Number x, Combine combine) {
    BATCHEIG_UNROLL
    for (int mask = warp_size / 2; mask >= problems; mask /= 2) x = combine(x, hw::shuffle_xor(x, mask));
    return x;
  }

  BATCHEIG_DEVICE static int max_over_problem(int x) {
    return reduce(x, [](int a, int b) { return greater(a, b); });
  }
};

/// An array for each problem, entry by entry side by side. Neighbouring lanes belong to different problems, and so use
/// different banks whichever entries they ask for.
template <class Class, class Element>
struct Interleaved {
  Element* data;  ///< Entry 0 of this lane's problem.

  BATCHEIG_DEVICE Element& operator[](int index) const { return data[index * Class::problems]; }
  [[nodiscard]] BATCHEIG_DEVICE Interleaved from(int index) const { return {data + index * Class::problems}; }
};

/// This lane's rows of a vector, in registers.
template <class Class, class T>
struct Rows {
  T entry[Class::slices] = {};

  /// Gives each row the value of function(slice).
  template <class Function>
  BATCHEIG_DEVICE static Rows from(Function function) {
    Rows rows;
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) rows.entry[slice] = function(slice);
    return rows;
  }

  /// Rows from n on are zero.
  BATCHEIG_DEVICE static Rows load(Interleaved<Class, T> vector, int n) {
    return from([&](int slice) { return Class::row(slice) < n ? vector[Class::row(slice)] : T{}; });
  }

  BATCHEIG_DEVICE void store(Interleaved<Class, T> vector, int n) const {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) {
      if (Class::row(slice) < n) vector[Class::row(slice)] = entry[slice];
    }
  }

  /// Has no effect in the lanes that do not hold this row.
  BATCHEIG_DEVICE void set(int row, T value) {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) entry[slice] = Class::row(slice) == row ? value : entry[slice];
  }

  BATCHEIG_DEVICE T operator[](int slice) const { return entry[slice]; }
};

/// An upper triangle, packed by columns.
template <class Class, class T>
struct Packed {
  Interleaved<Class, T> entries;

  [[nodiscard]] BATCHEIG_DEVICE Interleaved<Class, T> column(int j) const { return entries.from(triangular(j)); }
  BATCHEIG_DEVICE T& operator()(int i, int j) const { return column(j)[i]; }
};

/// The real part of x^H y, over the first n rows. Rows are added 8 apart, then 4, 2 and 1, whichever lanes hold them.
template <class Class, class T>
BATCHEIG_DEVICE Real<T> real_dot_product(const Rows<Class, T>& x, const Rows<Class, T>& y, int n) {
  using R = Real<T>;
  auto terms = Rows<Class, R>::from([&](int slice) {
    const R term = std::fma(real(x[slice]), real(y[slice]), is_complex<T> ? imag(x[slice]) * imag(y[slice]) : 0);
    return Class::row(slice) < n ? term : 0;
  });
  BATCHEIG_UNROLL
  for (int distance = tiny_limit / 2; distance > 0; distance /= 2) {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < lesser(distance, Class::slices - distance); ++slice) {
      terms.entry[slice] += terms[slice + distance];
    }
  }
  // Adding zero clears the sign of a zero, which would depend on the class.
  return Class::reduce(terms[0], [](R a, R b) { return a + b; }) + 0;
}

/// All lanes go through the steps of the warp's largest problem, since they meet in each.
struct Orders {
  int own;  ///< Zero if this lane's problem has no part in a stage.
  int largest;

  BATCHEIG_DEVICE explicit Orders(int n) : own(n), largest(hw::max_in_warp(n)) {}

  /// The order of the block that step k works on, which is empty for a problem that has no column k.
  [[nodiscard]] BATCHEIG_DEVICE int block(int k) const { return k < own ? k : 0; }
};

}  // namespace batcheig::kernels::tiny
