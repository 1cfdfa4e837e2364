// The Sturm sequence as the leading principal minors of T - x I. Unlike their ratios, the pivots, they need no
// division. But they can underflow, and then the pivots must stand in for them.
#pragma once

#include "kernels/common/subwarp.cuh"
#include "kernels/sturm/sequence.cuh"

namespace batcheig::kernels {

template <class R>
struct alignas(2 * sizeof(R)) SturmRow {
  R diagonal;
  R above_squared;
};

inline constexpr int rows_between_scalings = 8;
/// Minors grow by less than two to this power from one scaling to the next.
inline constexpr int growth_exponent = 20;
/// Scaled minors leave room above them for their derivatives.
template <class R>
inline constexpr int scaled_exponent = Limits<R>::largest_exponent / 3;

/// What follows from the sizes of T's rows. A whole warp must make it.
template <class R>
struct Grading {
  R least_row;  ///< A power of two, at most the largest entry of any row. An error of epsilon times it is harmless.
  int least_minor_exponent;  ///< Beside such a minor, an underflow does no more harm than that, or than in a pivot.
  bool suits_minors;         ///< Whether they stay that large through rows of the mean size.

  BATCHEIG_DEVICE explicit Grading(const SturmSequence<R>& sturm) {
    int least = 0;
    int sum = 0;
    for (int i = lane(); i < sturm.n; i += warp_size) {
      const R beside = greater(std::fabs(sturm.above(i)), std::fabs(sturm.below(i)));
      const int exponent = stored_exponent(greater(std::fabs(sturm.diagonal[i]), beside) * sturm.scale);
      least = lesser(least, exponent);
      sum += exponent;
    }
    least = -hw::max_in_warp(-least);
    least_row = power_of_two<R>(least);
    least_minor_exponent =
        growth_exponent + lesser(0, stored_exponent(Limits<R>::smallest / Limits<R>::epsilon) - 2 * least);
    Subwarp{0, lane(), warp_size}.sum(sum);
    suits_minors = rows_between_scalings * sum > sturm.n * (least_minor_exponent - scaled_exponent<R>);
  }
};

/// The first Terms Taylor coefficients in x of the last two minors, all times one positive factor.
template <class R, int Terms>
struct Minors {
  R last[Terms] = {power_of_two<R>(scaled_exponent<R>)};
  R before[Terms] = {};
  int sign_changes = 0;
  bool underflowed = false;

  BATCHEIG_DEVICE void add_row(SturmRow<R> row, R shift) {
    const R shifted = row.diagonal - shift;
    R rest[Terms] = {row.above_squared * before[0]};
    static_for<1, Terms>(
        [&](auto k) { rest[k.value] = std::fma(row.above_squared, before[k.value], last[k.value - 1]); });
    static_for<0, Terms>([&](auto k) {
      before[k.value] = last[k.value];
      last[k.value] = std::fma(shifted, last[k.value], -rest[k.value]);
    });
    using Bits = typename Limits<R>::Bits;
    sign_changes += static_cast<int>((bit_cast<Bits>(last[0]) ^ bit_cast<Bits>(before[0])) >> (8 * sizeof(R) - 1));
  }

  BATCHEIG_DEVICE void rescale(const Grading<R>& grading) {
    const int exponent = greater(stored_exponent(last[0]), stored_exponent(before[0]));
    underflowed |= exponent < grading.least_minor_exponent;
    const R factor = power_of_two<R>(scaled_exponent<R> - exponent);
    BATCHEIG_UNROLL
    for (int k = 0; k < Terms; ++k) {
      last[k] *= factor;
      before[k] *= factor;
    }
  }
};

/// Each lane has its own shift. The whole warp must call this, with a SturmRow of shared memory for each lane.
template <int Terms, class R>
BATCHEIG_DEVICE Minors<R, Terms> minors_at(const SturmSequence<R>& sturm, const Grading<R>& grading, R shift) {
  if (!grading.suits_minors) return {.underflowed = true};
  Minors<R, Terms> minors;
  auto* rows = hw::shared_memory<SturmRow<R>>();
  const auto own_row = [&](int first) { return greater(0, lesser(first + lane(), sturm.n - 1)); };
  // Rows before the first fill up the count. They add eigenvalues beyond every shift.
  const int begin = sturm.n - round_up(sturm.n, rows_between_scalings);
  R diagonal = sturm.diagonal[own_row(begin)];
  R above = sturm.above(own_row(begin));
  for (int first = begin; first < sturm.n; first += warp_size) {
    above *= sturm.scale;
    hw::sync_warp();
    rows[lane()] = {first + lane() < 0 ? sturm.bound + 1 : diagonal * sturm.scale, above * above};
    hw::sync_warp();
    diagonal = sturm.diagonal[own_row(first + warp_size)];
    above = sturm.above(own_row(first + warp_size));
    const auto add_rows = [&](int start) {
      BATCHEIG_UNROLL
      for (int i = 0; i < rows_between_scalings; ++i) minors.add_row(rows[start + i], shift);
      minors.rescale(grading);
    };
    if (first + warp_size <= sturm.n) {
      BATCHEIG_UNROLL
      for (int start = 0; start < warp_size; start += rows_between_scalings) add_rows(start);
    } else {
      BATCHEIG_UNROLL_BY(1)
      for (int start = 0; first + start < sturm.n; start += rows_between_scalings) add_rows(start);
    }
  }
  return minors;
}

}  // namespace batcheig::kernels
