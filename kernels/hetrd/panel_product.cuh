// The pass over the trailing triangle that each column of a panel needs, and which bounds the speed of hetrd.
#pragma once

#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/hetrd/square.cuh"
#include "kernels/hetrd/team.cuh"

namespace batcheig::kernels {

/// Squares are numbered from the matrix's last corner, so each keeps its number, and its warp, as the matrix shrinks.
/// The matrix does not change during a panel, so the lowest numbers stay on chip.
struct Residence {
  int in_shared;      ///< Squares for each block.
  int streamed_from;  ///< The squares from this number on are asked to leave the L2 cache first.
};

template <class T>
struct PanelProduct {
  View<T> matrix;
  int n;
  const PanelScratch<T>& scratch;
  const PanelShared<T>& shared;
  Residence residence;

  /// Writes the terms of A v and of panel^H v for reflector j, which has `panel_columns` before it. Returns the warp's
  /// part of v^H A v.
  [[nodiscard]] BATCHEIG_DEVICE Real<T> multiply(int j, int panel_columns) const {
    const int last = scratch.ld / square_size - 1;
    const int square_rows = last + 1 - (j + 1) / square_size;
    const int matrix_squares = triangular(square_rows);
    const int squares = matrix_squares + square_rows * ceil_div(panel_columns, square_size);
    const int turns = ceil_div(squares - Team::warp_rank(), Team::warps());
    const bool backwards = j % 2 == 1;  // Starts on what the last column left in the L2 cache.

    Real<T> half_form = 0;
    BATCHEIG_UNROLL_BY(1)
    for (int step = 0; step < turns; ++step) {
      const int turn = backwards ? turns - 1 - step : step;
      const int number = turn * Team::warps() + Team::warp_rank();
      const bool of_matrix = number < matrix_squares;
      const TrianglePlace place =
          of_matrix ? matrix_place(number, last) : panel_place(number - matrix_squares, last, square_rows);
      const int top = place.row * square_size;
      const int left = place.column * square_size;
      const int slot = turn * panel_warps + warp();
      const bool kept = of_matrix && slot < residence.in_shared;

      Square<T> square;
      if (kept && panel_columns > 0) {
        square.restore(shared.kept_squares + slot * square.entries);
      } else {
        const View<T> from = (of_matrix ? matrix : scratch.panel).from(top, left);
        const int begin = of_matrix ? j + 1 - left : 0;
        const int end = (of_matrix ? n : panel_columns) - left;
        if (of_matrix && top == left) {
          square.template read<true, false>(from, begin, end);
        } else if (kept || (of_matrix && number >= residence.streamed_from)) {
          square.template read<false, true>(from, begin, end);
        } else {
          square.template read<false, false>(from, begin, end);
        }
        if (kept) square.save(shared.kept_squares + slot * square.entries);
      }
      const SquareSums<T> sums = square.multiply(shared.v + top, shared.v + (of_matrix ? left : top));
      if (of_matrix) {
        scratch.terms(top + square.summed_row(), place.column) = sums.of_row;
        scratch.terms(left + square.summed_column(), place.row + 1) = sums.of_column;
        half_form += real_dot(shared.v[top + square.summed_row()], sums.of_row);
      } else {
        scratch.dot_terms(left + square.summed_column(), place.row) = sums.of_column;
      }
    }
    return 2 * sum_over_lanes(half_form);
  }

  BATCHEIG_DEVICE static TrianglePlace matrix_place(int number, int last) {
    const TrianglePlace from_corner = triangle_place(number);
    return {last - from_corner.row + from_corner.column, last - from_corner.row};
  }

  BATCHEIG_DEVICE static TrianglePlace panel_place(int number, int last, int square_rows) {
    static_assert(2 * max_panel_width == 2 * square_size);
    return number < square_rows ? TrianglePlace{last - number, 0} : TrianglePlace{last + square_rows - number, 1};
  }
};

}  // namespace batcheig::kernels
