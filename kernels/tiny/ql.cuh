// T = S W S^T by the implicit QL method with Wilkinson's shift (Martin and Wilkinson, Numer. Math. 12, 1968).
// A problem's leader sweeps over T and records the rotations. All its lanes then apply them to their rows of S, which
// stay in registers. Bit i of `coupled` says that rows i and i + 1 have not yet split.
#pragma once

#include "kernels/io/input.cuh"
#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// LAPACK's limit. Two or three are usual.
inline constexpr int most_sweeps_per_row = 30;

template <class R>
struct alignas(2 * sizeof(R)) Rotation {
  R cosine;
  R sine;
};

/// Rows `first` to `last` of T: the first run that is still coupled.
struct UnreducedBlock {
  int first;
  int last;

  BATCHEIG_DEVICE explicit UnreducedBlock(int coupled)
      : first(hw::lowest_set_bit(coupled)), last(hw::lowest_set_bit(coupled + (coupled & -coupled))) {}
};

/// The test is against the two neighbours, not the norm, so that huge entries elsewhere cost no accuracy.
template <class R>
BATCHEIG_DEVICE bool couples(TridiagonalRow<R> row, R next_diagonal) {
  constexpr R tolerance = Limits<R>::epsilon * Limits<R>::epsilon / 4;
  return row.coupling * row.coupling >
         std::fabs(row.diagonal) * (tolerance * std::fabs(next_diagonal)) + Limits<R>::smallest;
}

/// Scales T so that its largest entry lies in [1, 2), and returns the exponent that it was scaled by.
template <class Class, class R>
BATCHEIG_DEVICE int scale_tridiagonal(Interleaved<Class, TridiagonalRow<R>> t, int n) {
  int largest = no_exponent;
  Class::for_each_row(n, [&](int, int i) {
    largest = greater(largest, greater(exponent_of(t[i].diagonal), exponent_of(t[i].coupling)));
  });
  largest = Class::max_over_problem(largest);
  Class::for_each_row(n, [&](int, int i) {
    t[i] = {times_power_of_two(t[i].diagonal, -largest), times_power_of_two(t[i].coupling, -largest)};
  });
  return largest;
}

template <class Class, class R>
BATCHEIG_DEVICE int find_couplings(Interleaved<Class, TridiagonalRow<R>> t, int n) {
  int coupled = 0;
  BATCHEIG_UNROLL_BY(2)
  for (int i = 0; i + 1 < n; ++i) coupled |= int{couples(t[i], t[i + 1].diagonal)} << i;
  return coupled;
}

/// By how much the nearer eigenvalue of a block of order two lies below its first diagonal entry.
template <class R>
BATCHEIG_DEVICE R wilkinson_offset(TridiagonalRow<R> row, R next_diagonal) {
  const R half_gap = (next_diagonal - row.diagonal) / 2;
  const R square = row.coupling * row.coupling;
  const R radius_squared = std::fma(half_gap, half_gap, square);
  return square * reciprocal(half_gap + std::copysign(radius_squared, half_gap) * inverse_root(radius_squared));
}

/// Chases a bulge up the first unreduced block, and returns what is coupled afterwards. Each rotation turns (f, g) into
/// (0, r). p is what the previous one took from the diagonal, and b the coupling between its two rows.
template <class Class, class R>
BATCHEIG_DEVICE int sweep(Interleaved<Class, TridiagonalRow<R>> t, int coupled,
                          Interleaved<Class, Rotation<R>> rotations) {
  const UnreducedBlock block(coupled);
  const TridiagonalRow<R> top = t[block.first];
  TridiagonalRow<R> row = t[block.last - 1];
  R lower_diagonal = t[block.last].diagonal;
  R g = lower_diagonal - top.diagonal + wilkinson_offset(top, t[block.first + 1].diagonal);
  R f = row.coupling;
  R b = row.coupling;
  R p = 0;
  R finished_diagonal = 0;
  BATCHEIG_UNROLL_BY(1)
  for (int i = block.last - 1; i >= block.first; --i) {
    const TridiagonalRow<R> next = t[greater(i - 1, 0)];
    const R r_squared = std::fma(g, g, f * f);
    // Where the square underflows, T splits and needs no rotation.
    const bool rotates = r_squared >= Limits<R>::smallest;
    const R inverse = inverse_root(r_squared);
    const R diagonal = lower_diagonal - p;
    const R c = rotates ? g * inverse : 1;
    const R s = rotates ? f * inverse : 0;
    const R q = rotates ? combination(f, row.diagonal - diagonal, g, 2 * b) * inverse : 2 * b;
    const TridiagonalRow<R> finished{std::fma(s, q, diagonal), rotates ? r_squared * inverse : 0};
    t[i + 1] = finished;
    rotations[i] = {c, s};
    if (!couples(finished, finished_diagonal)) coupled &= ~(2 << i);

    finished_diagonal = finished.diagonal;
    lower_diagonal = row.diagonal;
    row = next;
    p = s * q;
    g = std::fma(c, q, -b);
    f = s * row.coupling;
    b = c * row.coupling;
  }
  const TridiagonalRow<R> finished{lower_diagonal - p, g};
  t[block.first] = finished;
  return couples(finished, finished_diagonal) ? coupled : coupled & ~(1 << block.first);
}

/// This lane's rows of S.
template <class Class, class R>
struct RegisterRows {
  R entry[Class::slices][Class::order];

  BATCHEIG_DEVICE RegisterRows() {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) {
      BATCHEIG_UNROLL
      for (int j = 0; j < Class::order; ++j) entry[slice][j] = Class::row(slice) == j ? 1 : 0;
    }
  }

  /// Columns are passed by a few at a time, since a branch for each would keep the loads from overlapping.
  BATCHEIG_DEVICE void rotate(UnreducedBlock block, Interleaved<Class, Rotation<R>> rotations) {
    constexpr int run = 4;
    BATCHEIG_UNROLL
    for (int begin = (Class::order - 2) / run * run; begin >= 0; begin -= run) {
      if (begin >= block.last || begin + run <= block.first) continue;
      BATCHEIG_UNROLL
      for (int j = lesser(begin + run, Class::order - 1) - 1; j >= begin; --j) {
        const Rotation<R> rotation = j >= block.first && j < block.last ? rotations[j] : Rotation<R>{1, 0};
        BATCHEIG_UNROLL
        for (R(&row)[Class::order] : entry) {
          const R right = row[j + 1];
          row[j + 1] = combination(right, rotation.cosine, row[j], rotation.sine);
          row[j] = combination(right, -rotation.sine, row[j], rotation.cosine);
        }
      }
    }
  }

  /// By columns, n apart.
  BATCHEIG_DEVICE void write(int n, int ld, Interleaved<Class, R> to) const {
    BATCHEIG_UNROLL
    for (int j = 0; j < Class::order; ++j) {
      if (j < n) Class::for_each_row(n, [&](int slice, int i) { to[i + j * ld] = entry[slice][j]; });
    }
  }
};

/// Leaves W on the diagonal of T and, if it is wanted, S in the scratch, with its columns n.largest apart. Returns
/// whether the iteration converged.
template <class Class, class T>
BATCHEIG_DEVICE bool diagonalise(const Shared<Class, T>& shared, Orders n, bool wants_vectors) {
  using R = Real<T>;
  const auto rotations = shared.scratch.template as<Rotation<R>>();
  RegisterRows<Class, R> s;
  int coupled = find_couplings(shared.tridiagonal, n.own);
  for (int sweeps = 0;; ++sweeps) {
    const bool active = coupled != 0 && sweeps < most_sweeps_per_row * n.own;
    hw::sync_warp();
    if (!hw::any_in_warp(active)) break;
    const UnreducedBlock block(coupled);
    if (active && Class::is_leader()) coupled = sweep(shared.tridiagonal, coupled, rotations);
    hw::sync_warp();
    coupled = Class::from_leader(coupled);
    if (active && wants_vectors) s.rotate(block, rotations);
  }
  if (wants_vectors) s.write(n.own, n.largest, shared.scratch);
  return coupled == 0;
}

/// Ranks the eigenvalues by counting those before each.
template <class Class, class T>
BATCHEIG_DEVICE void sort_eigenvalues(const Shared<Class, T>& shared, int n) {
  Real<T> own[Class::slices] = {};
  int ranks[Class::slices] = {};
  Class::for_each_row(n, [&](int slice, int i) { own[slice] = shared.tridiagonal[i].diagonal; });
  BATCHEIG_UNROLL_BY(2)
  for (int j = 0; j < n; ++j) {
    const Real<T> other = shared.tridiagonal[j].diagonal;
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) {
      ranks[slice] += int{other < own[slice]} | (int{other == own[slice]} & int{j < Class::row(slice)});
    }
  }
  Class::for_each_row(n, [&](int slice, int i) { shared.ascending[ranks[slice]] = static_cast<std::int8_t>(i); });
  hw::sync_warp();
}

}  // namespace batcheig::kernels::tiny
