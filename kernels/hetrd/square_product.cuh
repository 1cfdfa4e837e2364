// One warp reads a 32 x 32 square S once, and forms both S v and S^H v.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/hetrd/panel_layout.cuh"

namespace batcheig::kernels {

/// As many neighbouring entries of a column as one instruction loads.
template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T entry[size];
};

/// Lanes stand 8 down and 4 across; each takes 4 rows of 8 columns. That needs only ten exchanges for the 64 sums.
template <class T>
struct SquareLane {
  static constexpr int rows = 4;
  static constexpr int columns = 8;

  BATCHEIG_DEVICE static int row(int r) {
    constexpr int pack = Pack<T>::size;
    return (r / pack * 8 + lane() % 8) * pack + r % pack;
  }
  BATCHEIG_DEVICE static int column(int c) { return 4 * c + lane() / 8; }

  /// The row and the column whose sums end in this lane.
  BATCHEIG_DEVICE static int summed_row() { return row(lane() / 8); }
  BATCHEIG_DEVICE static int summed_column() { return column(lane() % 8); }
};

template <class T>
struct SquareSums {
  T of_row;
  T of_column;
};

/// Only columns [column_begin, column_end) are read. A square on the diagonal must be zero above it; its diagonal
/// counts half in each sum.
template <bool OnDiagonal, class T>
BATCHEIG_DEVICE SquareSums<T> multiply_square(View<T> square, int column_begin, int column_end, const T* v_of_rows,
                                              const T* v_of_columns) {
  using Lane = SquareLane<T>;
  constexpr int pack = Pack<T>::size;
  T v[Lane::rows];
  T row_sums[Lane::rows] = {};
  BATCHEIG_UNROLL
  for (int r = 0; r < Lane::rows; ++r) v[r] = v_of_rows[Lane::row(r)];

  const auto sum_column = [&](int c) {
    const int column = Lane::column(c);
    const bool wanted = column >= column_begin && column < column_end;
    const T v_column = v_of_columns[column];
    T sum{};
    BATCHEIG_UNROLL
    for (int first = 0; first < Lane::rows; first += pack) {
      const int top = Lane::row(first);
      Pack<T> loaded{};
      if (wanted && (!OnDiagonal || top + pack > column)) {
        loaded = hw::load_streaming(reinterpret_cast<const Pack<T>*>(square.address(top, column)));
      }
      BATCHEIG_UNROLL
      for (int r = 0; r < pack; ++r) {
        const T entry = OnDiagonal && top + r == column ? loaded.entry[r] * Real<T>(0.5) : loaded.entry[r];
        add_product(row_sums[first + r], entry, v_column);
        add_product(sum, conj(entry), v[first + r]);
      }
    }
    return sum;
  };
  const auto sum_two = [&](int c) {
    const T low = sum_column(c);
    return fold_with_partner(low, sum_column(c + 1), 1);
  };
  const auto sum_four = [&](int c) {
    const T low = sum_two(c);
    return fold_with_partner(low, sum_two(c + 2), 2);
  };
  const T low = sum_four(0);
  const T of_column = fold_with_partner(low, sum_four(4), 4);
  const T upper_rows = fold_with_partner(row_sums[0], row_sums[1], 8);
  return {fold_with_partner(upper_rows, fold_with_partner(row_sums[2], row_sums[3], 8), 16), of_column};
}

}  // namespace batcheig::kernels
