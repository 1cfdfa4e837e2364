// A block seen transposed, conjugated or from its far corner, so that one routine serves all the variants of the BLAS.
#pragma once

#include "cpu/linalg/matrix.hpp"

namespace batcheig::cpu {

template <class T>
struct Strided {
  T* data;
  int rows;
  int columns;
  Index row_step;
  Index column_step;
  bool conjugated = false;

  static Strided of(Block<T> block) { return {block.data, block.rows, block.columns, 1, block.ld}; }

  /// As it is stored, without the conjugation.
  [[nodiscard]] T& stored(Index i, Index j) const { return data[i * row_step + j * column_step]; }

  [[nodiscard]] Strided part(int top, int left, int height, int width) const {
    return {&stored(top, left), height, width, row_step, column_step, conjugated};
  }

  [[nodiscard]] Strided transposed() const { return {data, columns, rows, column_step, row_step, conjugated}; }
  [[nodiscard]] Strided conjugate() const { return {data, rows, columns, row_step, column_step, !conjugated}; }
  [[nodiscard]] Strided adjoint() const { return transposed().conjugate(); }

  [[nodiscard]] Strided upside_down() const {
    return {&stored(rows - 1, 0), rows, columns, -row_step, column_step, conjugated};
  }

  /// With both the rows and the columns in reverse order, which makes an upper triangle a lower one.
  [[nodiscard]] Strided reversed() const { return upside_down().transposed().upside_down().transposed(); }

  [[nodiscard]] bool has_contiguous_columns() const { return row_step == 1 || row_step == -1; }
};

}  // namespace batcheig::cpu
