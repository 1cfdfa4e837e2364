// T = S W S^T by the implicit QL method with Wilkinson's shift (Martin and Wilkinson, Numer. Math. 12, 1968).
// Every lane of a problem works out all rotations, and applies them to its own rows of S, which stay in registers.
// Bit i of `coupled` says that rows i and i + 1 of T have not yet split.
#pragma once

#include <cstdint>

#include "kernels/io/input.cuh"
#include "kernels/tiny/shared.cuh"

namespace batcheig::kernels::tiny {

/// LAPACK's limit. Two or three are usual.
inline constexpr int most_sweeps_per_row = 30;

/// Scales T so that its largest entry lies in [1, 2), and returns the exponent that it was scaled by.
template <class Class, class R>
BATCHEIG_DEVICE int scale_tridiagonal(Interleaved<Class, TridiagonalRow<R>> t, int n) {
  const auto rows = Rows<Class, TridiagonalRow<R>>::load(t, n);
  int largest = no_exponent;
  BATCHEIG_UNROLL
  for (const TridiagonalRow<R>& row : rows.entry) {
    largest = greater(largest, greater(exponent_of(row.diagonal), exponent_of(row.coupling)));
  }
  largest = Class::max_over_problem(largest);
  const auto scaled = [&](int slice) -> TridiagonalRow<R> {
    return {times_power_of_two(rows[slice].diagonal, -largest), times_power_of_two(rows[slice].coupling, -largest)};
  };
  Rows<Class, TridiagonalRow<R>>::from(scaled).store(t, n);
  return largest;
}

/// Rows `first` to `last` of T: the first run that is still coupled.
struct UnreducedBlock {
  int bits;  ///< Its part of `coupled`.
  int first;
  int last;

  BATCHEIG_DEVICE explicit UnreducedBlock(int coupled)
      : bits(coupled & ~(coupled + (coupled & -coupled))),
        first(hw::lowest_set_bit(coupled)),
        last(hw::lowest_set_bit(coupled + (coupled & -coupled))) {}
};

/// The test is against the two neighbours, not the norm, so that huge entries elsewhere cost no accuracy.
template <class R>
BATCHEIG_DEVICE bool couples(TridiagonalRow<R> row, R next_diagonal) {
  constexpr R tolerance = Limits<R>::epsilon * Limits<R>::epsilon / 4;
  const R bound = std::fma(std::fabs(row.diagonal), tolerance * std::fabs(next_diagonal), Limits<R>::smallest);
  return row.coupling * row.coupling > bound;
}

/// Has bit i set if row i is coupled to the next, for i from `first` to before `last`.
template <class Class, class R>
BATCHEIG_DEVICE int find_couplings(Interleaved<Class, TridiagonalRow<R>> t, int first, int last) {
  int coupled = 0;
  BATCHEIG_UNROLL
  for (int slice = 0; slice < ceil_div(Class::order - 1, Class::lanes); ++slice) {
    const int i = Class::row(slice);
    const bool inside = i >= first && i < last;
    coupled |= int{couples(inside ? t[i] : TridiagonalRow<R>{}, inside ? t[i + 1].diagonal : 0)} << i;
  }
  return Class::reduce(coupled, [](int a, int b) { return a | b; });
}

/// From the first diagonal entry of a block of order two to the farther of its eigenvalues.
template <class R>
BATCHEIG_DEVICE R distance_to_far_eigenvalue(TridiagonalRow<R> row, R next_diagonal) {
  const R half_gap = (next_diagonal - row.diagonal) / 2;
  const R radius_squared = std::fma(half_gap, half_gap, row.coupling * row.coupling);
  return half_gap + std::copysign(radius_squared, half_gap) * inverse_root(radius_squared);
}

/// By how much the nearer eigenvalue lies below that entry.
template <class R>
BATCHEIG_DEVICE R wilkinson_offset(TridiagonalRow<R> row, R next_diagonal) {
  return row.coupling * row.coupling * reciprocal(distance_to_far_eigenvalue(row, next_diagonal));
}

/// This lane's rows of S.
template <class Class, class R>
struct RegisterRows {
  using Column = Rows<Class, R>;

  Column column[Class::order];

  BATCHEIG_DEVICE RegisterRows() {
    BATCHEIG_UNROLL
    for (int j = 0; j < Class::order; ++j) {
      column[j] = Column::from([&](int slice) { return R(Class::row(slice) == j); });
    }
  }

  /// Mixes columns j and j + 1.
  BATCHEIG_DEVICE void rotate(int j, R cosine, R sine) {
    const Column left = column[j];
    const Column right = column[j + 1];
    column[j] = Column::from([&](int slice) { return combination(right[slice], -sine, left[slice], cosine); });
    column[j + 1] = Column::from([&](int slice) { return combination(right[slice], cosine, left[slice], sine); });
  }
};

/// Stands in for S if only eigenvalues are wanted.
struct NoRows {
  template <class R>
  BATCHEIG_DEVICE void rotate(int /*j*/, R /*cosine*/, R /*sine*/) {}
};

/// What a sweep carries from one rotation to the next, which turns (f, g) into (0, r).
template <class R>
struct Bulge {
  TridiagonalRow<R> upper;  ///< Of the two rows that it mixes.
  R lower_diagonal;
  R b;  ///< The coupling between them.
  R f;
  R g;
  R r_squared;
  R inverse_r;

  /// Each step ends with this, so that the rest of its work hides in the wait for the root.
  BATCHEIG_DEVICE void move_to(TridiagonalRow<R> row, R c, R s) {
    upper = row;
    f = s * row.coupling;
    b = c * row.coupling;
    r_squared = std::fma(g, g, f * f);
    inverse_r = inverse_root(r_squared);
  }
};

/// Mixes rows i and i + 1 of `t`, which finishes row i + 1 of `swept`.
template <class Class, class R, class Vectors>
BATCHEIG_DEVICE void chase(Bulge<R>& bulge, int i, Interleaved<Class, TridiagonalRow<R>> t,
                           Interleaved<Class, TridiagonalRow<R>> swept, Vectors& vectors) {
  const TridiagonalRow<R> next = t[greater(i - 1, 0)];
  // Where the square underflows, T splits, and the rotation is the identity.
  const bool splits = bulge.r_squared < Limits<R>::smallest;
  const R inverse = splits ? 0 : bulge.inverse_r;
  const R c = std::fma(bulge.g, inverse, R(splits));
  const R s = bulge.f * inverse;
  // s q moves from one diagonal entry to the other.
  const R gap = bulge.upper.diagonal - bulge.lower_diagonal;
  const R q = std::fma(combination(bulge.f, gap, bulge.g, 2 * bulge.b), inverse, R(splits) * (2 * bulge.b));
  if (Class::is_leader()) swept[i + 1] = {std::fma(s, q, bulge.lower_diagonal), bulge.r_squared * inverse};
  bulge.lower_diagonal = std::fma(-s, q, bulge.upper.diagonal);
  bulge.g = std::fma(c, q, -bulge.b);
  if (i > 0) bulge.move_to(next, c, s);
  vectors.rotate(i, c, s);
}

/// Chases a bulge up a block of `t`, and writes the new block to `swept`.
template <class Class, class R, class Vectors>
BATCHEIG_DEVICE void sweep(Interleaved<Class, TridiagonalRow<R>> t, UnreducedBlock block,
                           Interleaved<Class, TridiagonalRow<R>> swept, Vectors& vectors) {
  const TridiagonalRow<R> top = t[block.first];
  Bulge<R> bulge{};
  bulge.lower_diagonal = t[block.last].diagonal;
  bulge.g = bulge.lower_diagonal - top.diagonal + wilkinson_offset(top, t[block.first + 1].diagonal);
  bulge.move_to(t[block.last - 1], 1, 1);

  // The columns of S need constant indices, so every row has its own code. One jump passes several of them by.
  constexpr int rows_per_jump = 4;
  BATCHEIG_UNROLL
  for (int begin = (Class::order - 2) / rows_per_jump * rows_per_jump; begin >= 0; begin -= rows_per_jump) {
    if ((block.bits >> begin & ((1 << rows_per_jump) - 1)) == 0) continue;
    BATCHEIG_UNROLL
    for (int i = lesser(begin + rows_per_jump, Class::order - 1) - 1; i >= begin; --i) {
      if ((block.bits >> i & 1) != 0) chase(bulge, i, t, swept, vectors);
    }
  }
  if (Class::is_leader()) swept[block.first] = {bulge.lower_diagonal, bulge.g};
}

template <class Class, class Row>
BATCHEIG_DEVICE void copy_block(Interleaved<Class, Row> from, UnreducedBlock block, Interleaved<Class, Row> to) {
  const auto rows = Rows<Class, Row>::load(from, block.last + 1);
  BATCHEIG_UNROLL
  for (int slice = 0; slice < Class::slices; ++slice) {
    if (const int i = Class::row(slice); i >= block.first && i <= block.last) to[i] = rows[slice];
  }
}

/// Leaves W on the diagonal of T, and returns whether the iteration converged.
template <class Class, class T, class Vectors>
BATCHEIG_DEVICE bool iterate_ql(const Shared<Class, T>& shared, int n, int coupled, Vectors& vectors) {
  const auto t = shared.tridiagonal;
  // Several lanes cannot sweep in place, since one may be ahead of another.
  const auto swept = Class::lanes == 1 ? t : shared.scratch.template as<TridiagonalRow<Real<T>>>();
  for (int sweeps = 0;; ++sweeps) {
    const int pending = sweeps < most_sweeps_per_row * n ? coupled : 0;
    const UnreducedBlock block(pending);
    hw::sync_warp();
    if (!hw::any_in_warp(pending != 0)) return coupled == 0;
    if (pending != 0) sweep(t, block, swept, vectors);
    hw::sync_warp();
    coupled = (coupled & ~block.bits) | find_couplings(swept, block.first, block.last);
    if constexpr (Class::lanes > 1) copy_block(swept, block, t);
  }
}

/// Counts the eigenvalues that come before each of this lane's. No other lane needs the result.
template <class Class, class T>
BATCHEIG_DEVICE void rank_eigenvalues(const Shared<Class, T>& shared, int n) {
  const auto own = Rows<Class, TridiagonalRow<Real<T>>>::load(shared.tridiagonal, n);
  Rows<Class, int> ranks;
  BATCHEIG_UNROLL_BY(2)
  for (int j = 0; j < n; ++j) {
    const Real<T> other = shared.tridiagonal[j].diagonal;
    ranks = Rows<Class, int>::from([&](int slice) {
      const Real<T> value = own[slice].diagonal;
      return ranks[slice] + (int{other < value} | (int{other == value} & int{j < Class::row(slice)}));
    });
  }
  const auto narrowed = [&](int slice) { return static_cast<std::int8_t>(ranks[slice]); };
  Rows<Class, std::int8_t>::from(narrowed).store(shared.ranks, n);
}

}  // namespace batcheig::kernels::tiny
