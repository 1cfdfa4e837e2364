// The eigenvectors of a merge: the mixing matrix, and its product with the halves.
#pragma once

#include <algorithm>
#include <cmath>

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/vector_width.hpp"
#include "cpu/tridiagonal/merge.hpp"

namespace batcheig::cpu {

/// Gu and Eisenstat: the eigenvectors are orthogonal if they are built from the z for which the computed roots are
/// exact. Finds that z for the chains [begin, end), with a chain in each lane.
template <class R, int Bytes>
struct CorrectionOfZ {
  using V = typename VectorOf<R, Bytes>::Type;
  static constexpr int lanes = Bytes / sizeof(R);

  [[gnu::always_inline]] static void run(const Merge<R>* merge, int begin, int end) {
    for (int first = begin; first < end; first += lanes) {
      V poles{};
      for (int lane = 0; lane < lanes; ++lane) poles[lane] = merge->pole[std::min(first + lane, end - 1)];
      V weights = 1 - V{};
      for (int j = merge->counts->poles - 1; j >= 0; --j) {
        const V to_pole = merge->pole[j] - poles;
        weights *= ((merge->origin[j] - poles) + merge->offset[j]) / (to_pole == 0 ? merge->rho() : to_pole);
      }
      for (int lane = 0; lane < std::min(lanes, end - first); ++lane) correct(*merge, first + lane, weights[lane]);
    }
  }

  static void correct(const Merge<R>& merge, int chain, R weight) {
    const R correction = std::sqrt(weight) / merge.pole_z[chain];
    for (int row = merge.last_row[chain]; row != no_row; row = merge.previous_row[row]) {
      merge.numerator[row] = merge.z[row] * correction;
      merge.row_pole[row] = merge.pole[chain];
    }
  }
};

template <class R>
[[gnu::always_inline]] inline void write_vector_of_root(const Merge<R>& merge, int root, R* vector) {
  const int rows = merge.counts->rows();
  const R origin = merge.origin[root];
  const R offset = merge.offset[root];
  R norm_squared = 0;
#pragma omp simd reduction(+ : norm_squared)
  for (int row = 0; row < rows; ++row) {
    vector[row] = merge.numerator[row] / ((merge.row_pole[row] - origin) - offset);
    norm_squared += vector[row] * vector[row];
  }
  const R scale = 1 / std::sqrt(norm_squared);
  for (int row = 0; row < rows; ++row) vector[row] *= scale;
}

/// On the chain up to the row that joined it, the vector that is orthogonal to z and to those of the earlier rows.
template <class R>
void write_vector_of_joined_row(const Merge<R>& merge, int own_row, R* vector) {
  R weight = 0;
  for (int row = merge.previous_row[own_row]; row != no_row; row = merge.previous_row[row]) {
    weight += merge.z[row] * merge.z[row];
  }
  const R own_z = merge.z[own_row];
  const R scale = 1 / (std::sqrt(weight) * std::sqrt(weight + own_z * own_z));
  std::fill_n(vector, merge.counts->rows(), R{});
  vector[own_row] = -weight * scale;
  for (int row = merge.previous_row[own_row]; row != no_row; row = merge.previous_row[row]) {
    vector[row] = merge.z[row] * (own_z * scale);
  }
}

/// Writes the columns of the mixing matrix for those of the pairs [begin, end) that have one.
template <class R, int Bytes>
struct MixingColumns {
  [[gnu::always_inline]] static void run(const Merge<R>* merge, int begin, int end) {
    using Source = typename Eigenpair<R>::Source;
    for (int j = begin; j < end; ++j) {
      const Eigenpair<R>& pair = merge->pairs[j];
      R* const vector = &merge->mixing(0, pair.mixed_before);
      if (pair.source == Source::root) write_vector_of_root(*merge, pair.index, vector);
      if (pair.source == Source::joined) write_vector_of_joined_row(*merge, pair.index, vector);
    }
  }
};

/// Fills `tile` with the eigenvectors from the `first` lowest on, in the rows of one half from its row `top` down.
template <class R>
void write_tile(const Merge<R>& merge, int side, int top, int first, Block<R> tile) {
  const Eigenpair<R>* const pairs = merge.pairs + first;
  const int coupled = merge.counts->coupled[side];
  const auto mixed = static_cast<int>(std::count_if(pairs, pairs + tile.columns, [](auto& p) { return p.is_mixed(); }));
  if (coupled > 0 && mixed > 0) {
    const Block<R> mixing = merge.mixing.part(side * merge.counts->coupled[0], pairs->mixed_before, coupled, mixed);
    blas::gemm(1, CblasNoTrans, merge.halves[side].part(top, 0, tile.rows, coupled), mixing, 0,
               tile.part(0, 0, tile.rows, mixed));
  }

  // The products move right, to make room for the uncoupled columns between them.
  for (int j = tile.columns - 1; j >= 0; --j) {
    const R* source = nullptr;
    if (pairs[j].is_mixed()) {
      if (coupled > 0) source = &tile(0, pairs[j].mixed_before - pairs->mixed_before);
    } else if (merge.side_of(pairs[j].index) == side) {
      source = merge.half_column(pairs[j].index) + top;
    }
    if (source == nullptr) {
      std::fill_n(&tile(0, j), tile.rows, R{});
    } else if (source != &tile(0, j)) {
      std::copy_n(source, tile.rows, &tile(0, j));
    }
  }
}

}  // namespace batcheig::cpu
