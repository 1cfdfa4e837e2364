// An 8 x 8 matrix in the registers of a warp.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/common/tensor_cores.cuh"

namespace batcheig::kernels {

inline constexpr int fragment_order = 8;
inline constexpr int lanes_per_row = 4;

/// A lane holds two neighbours in a row, as in an accumulator. A product may take its terms in any order, so the same
/// layout serves for both operands, and one result goes into the next product without leaving the registers.
template <class T>
struct Fragment {
  T entries[2];

  BATCHEIG_DEVICE static int row() { return lane() / lanes_per_row; }
  BATCHEIG_DEVICE static int column(int i) { return lane() % lanes_per_row * 2 + i; }

  /// Has entry(row, column).
  template <class Entry>
  BATCHEIG_DEVICE static Fragment of(Entry entry) {
    return {{entry(row(), column(0)), entry(row(), column(1))}};
  }

  /// Calls visit(entry, row, column).
  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) {
    visit(entries[0], row(), column(0));
    visit(entries[1], row(), column(1));
  }
};

template <class T>
BATCHEIG_DEVICE Fragment<T> operator-(const Fragment<T>& x) {
  return {{negated(x.entries[0]), negated(x.entries[1])}};
}

/// Gives each lane the sum over its row of a Fragment. In double precision, products with ones take less time than
/// shuffles.
template <class T>
BATCHEIG_DEVICE T sum_over_row(T x) {
  if constexpr (std::is_same_v<Real<T>, double>) {
    return map_parts(x, [](double part) {
      double sums[2] = {};
      hw::mma_8x8x4(sums[0], sums[1], part, 1);
      return sums[0];
    });
  } else {
    return sum_over_lanes<lanes_per_row>(x);
  }
}

template <class R>
BATCHEIG_DEVICE R sum_over_warp(R x) {
  if constexpr (std::is_same_v<R, double>) {
    double of_rows[2] = {};
    hw::mma_8x8x4(of_rows[0], of_rows[1], 1, x);
    return sum_over_row(of_rows[0] + of_rows[1]);
  } else {
    return sum_over_lanes(x);
  }
}

}  // namespace batcheig::kernels
