// T = S W S^T by the cyclic Jacobi method, for the rare T whose small eigenvalues the QL method would spoil. It is
// several times slower, but mixes a huge row with a small one only through a small angle.
//
// Each rotation also exchanges its two rows. So all pairs meet as neighbours, which is all that S in registers allows.
#pragma once

#include "kernels/tiny/ql.cuh"

namespace batcheig::kernels::tiny {

/// Fewer than ten are usual.
inline constexpr int most_jacobi_sweeps = 30;

/// Whether a block has penalties, that is huge diagonal entries, at both ends, which a QL sweep would mix into the rows
/// between. The sweep starts from the last less the first, so that happens if they cancel, or if the first rounds away.
template <class Class, class R>
BATCHEIG_DEVICE bool sweep_would_spread_penalties(Interleaved<Class, TridiagonalRow<R>> t, int coupled) {
  constexpr R harmless_ratio = 32;
  bool found = false;
  while (coupled != 0) {
    const UnreducedBlock block(coupled);
    const TridiagonalRow<R> top = t[block.first];
    const TridiagonalRow<R> inner = t[block.last - 1];
    const R first = std::fabs(top.diagonal);
    const R rest = greater(greater(std::fabs(inner.diagonal), std::fabs(inner.coupling)), std::fabs(top.coupling));
    if (first > harmless_ratio * rest) {
      const R gap = std::fabs(t[block.last].diagonal - top.diagonal);
      found |= gap < first / 4 || first < 1024 * Limits<R>::epsilon * gap;
    }
    coupled &= ~block.bits;
  }
  return found;
}

/// What T becomes as rotations fill it in.
template <class Class, class R>
struct FilledMatrix {
  Interleaved<Class, TridiagonalRow<R>> rows;  ///< Only their diagonal entries are kept up.
  Packed<Class, R> above_diagonal;
  int n;

  [[nodiscard]] BATCHEIG_DEVICE R& off_diagonal(int i, int j) const {
    return above_diagonal(lesser(i, j), greater(i, j) - 1);
  }

  BATCHEIG_DEVICE void start_from_tridiagonal() const {
    BATCHEIG_UNROLL_BY(1)
    for (int j = Class::row(0); j < n; j += Class::lanes) {
      BATCHEIG_UNROLL_BY(1)
      for (int i = 0; i < j; ++i) off_diagonal(i, j) = i == j - 1 ? rows[i].coupling : 0;
    }
  }

  /// Mixes rows and columns j and j + 1, apart from the block in which they cross.
  BATCHEIG_DEVICE void rotate(int j, R cosine, R sine) const {
    BATCHEIG_UNROLL_BY(1)
    for (int i = Class::row(0); i < n; i += Class::lanes) {
      if (i == j || i == j + 1) continue;
      const R left = off_diagonal(i, j);
      const R right = off_diagonal(i, j + 1);
      off_diagonal(i, j) = combination(right, -sine, left, cosine);
      off_diagonal(i, j + 1) = combination(right, cosine, left, sine);
    }
  }
};

/// If `active`, clears the entry between rows j and j + 1 and exchanges them. Returns whether that entry counted.
template <class Class, class R, class Vectors>
BATCHEIG_DEVICE bool rotate_and_exchange(const FilledMatrix<Class, R>& matrix, int j, bool active, Vectors& vectors) {
  hw::sync_warp();
  const auto row =
      active ? TridiagonalRow<R>{matrix.rows[j].diagonal, matrix.off_diagonal(j, j + 1)} : TridiagonalRow<R>{};
  const R next_diagonal = active ? matrix.rows[j + 1].diagonal : 0;
  hw::sync_warp();
  if (!active) return false;

  const bool coupled = couples(row, next_diagonal);
  const R tangent = coupled ? row.coupling * reciprocal(distance_to_far_eigenvalue(row, next_diagonal)) : 0;
  // A further quarter turn makes the exchange.
  const R sine = coupled ? -inverse_root(std::fma(tangent, tangent, R{1})) : -1;
  const R cosine = -sine * tangent;
  if (Class::is_leader()) {
    matrix.rows[j].diagonal = std::fma(tangent, row.coupling, next_diagonal);
    matrix.rows[j + 1].diagonal = std::fma(-tangent, row.coupling, row.diagonal);
    matrix.off_diagonal(j, j + 1) = 0;
  }
  matrix.rotate(j, cosine, sine);
  BATCHEIG_UNROLL
  for (int column = 0; column < Class::order - 1; ++column) {
    if (column == j) vectors.rotate(column, cosine, sine);
  }
  return coupled;
}

/// Leaves W on the diagonal of T, and returns whether the iteration converged.
template <class Class, class T, class Vectors>
BATCHEIG_DEVICE bool iterate_jacobi(const Shared<Class, T>& shared, Orders n, Vectors& vectors) {
  const FilledMatrix<Class, Real<T>> matrix{shared.tridiagonal, {shared.spare.template as<Real<T>>()}, n.own};
  matrix.start_from_tridiagonal();
  bool pending = n.own > 0;
  BATCHEIG_UNROLL_BY(1)
  for (int sweeps = 0; sweeps < most_jacobi_sweeps && hw::any_in_warp(pending); ++sweeps) {
    bool rotated = false;
    BATCHEIG_UNROLL_BY(1)
    for (int last = n.largest - 1; last > 0; --last) {
      BATCHEIG_UNROLL_BY(1)
      for (int j = 0; j < last; ++j) rotated |= rotate_and_exchange(matrix, j, pending && last < n.own, vectors);
    }
    pending = rotated;
  }
  hw::sync_warp();
  return !pending;
}

}  // namespace batcheig::kernels::tiny
