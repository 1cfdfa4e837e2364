// The search for one eigenvalue of T. Multisection narrows a bracket until it holds no other eigenvalue, and then
// Ostrowski's square-root iteration finds the root of det(T - x I) in it. Where that fails, multisection goes on.
#pragma once

#include "kernels/common/subwarp.cuh"
#include "kernels/sturm/minors.cuh"

namespace batcheig::kernels {

/// The shifts from -2 to 2, numbered in ascending order: the floating-point numbers, except that they are evenly spaced
/// below T's least row. Bisecting on their numbers is free of rounding, and takes no more steps than R has bits.
template <class R>
struct Shifts {
  using Ordinal = typename Limits<R>::Bits;

  R unit;  ///< Takes the subnormal numbers to the evenly spaced ones.
  Ordinal zero;

  BATCHEIG_DEVICE explicit Shifts(R least_row)
      : unit(least_row * (1 / Limits<R>::smallest)),
        zero(bit_cast<Ordinal>(SturmSequence<R>::bound * reciprocal(unit))) {}

  BATCHEIG_DEVICE R operator[](Ordinal ordinal) const {
    return ordinal < zero ? -unit * bit_cast<R>(zero - ordinal) : unit * bit_cast<R>(ordinal - zero);
  }
};

/// A subwarp's search for eigenvalue `index`. The whole warp must make each call.
template <class R>
class EigenvalueSearch {
 public:
  BATCHEIG_DEVICE EigenvalueSearch(const SturmSequence<R>& sturm, Subwarp subwarp, int index)
      : sturm_(sturm),
        grading_(sturm),
        shifts_(grading_.least_row),
        subwarp_(subwarp),
        index_(index),
        high_(2 * shifts_.zero),
        up_to_high_(sturm.n) {}

  BATCHEIG_DEVICE R find() {
    constexpr int narrowing_between_attempts = 256;
    for (Ordinal widest = high_; hw::any_in_warp(!is_found()); widest = width() / narrowing_between_attempts) {
      while (hw::any_in_warp(!is_found() && width() > 1 && !(is_isolated() && width() < widest))) multisect();
      if (!is_found() && width() <= 1) eigenvalue_ = shifts_[high_];
      iterate();
    }
    return eigenvalue_;
  }

 private:
  using Ordinal = typename Shifts<R>::Ordinal;

  [[nodiscard]] BATCHEIG_DEVICE bool is_found() const { return is_finite(eigenvalue_); }
  [[nodiscard]] BATCHEIG_DEVICE bool is_isolated() const { return up_to_low_ == index_ && up_to_high_ == index_ + 1; }
  [[nodiscard]] BATCHEIG_DEVICE Ordinal width() const { return high_ - low_; }

  /// The lanes cut the bracket into one part more than they are. All subwarps descend the same tree of brackets, and a
  /// larger index never takes an earlier branch, so the results ascend even where rounding makes the counts do
  /// otherwise.
  BATCHEIG_DEVICE void multisect() {
    // A single lane spares itself the division.
    const Ordinal step = subwarp_.size == 1 ? (width() + 1) / 2 : (width() + subwarp_.size) / (subwarp_.size + 1);
    const Ordinal cut = lesser<Ordinal>(low_ + step * (subwarp_.lane + 1), high_);
    const auto minors = minors_at<1>(sturm_, grading_, shifts_[cut]);
    const int count = minors.underflowed ? sturm_.count_up_to(shifts_[cut]) : minors.sign_changes;

    int cuts_below = count <= index_ && cut < high_ ? 1 : 0;
    subwarp_.sum(cuts_below);
    const int up_to_low = subwarp_.from_lane(count, cuts_below - 1);
    const int up_to_high = subwarp_.from_lane(count, cuts_below);
    low_ += step * cuts_below;
    high_ = lesser<Ordinal>(low_ + step, high_);
    if (cuts_below > 0) up_to_low_ = up_to_low;
    if (cuts_below < subwarp_.size) up_to_high_ = up_to_high;
  }

  /// Each step is 1 / sqrt(sum of 1 / (eigenvalue - x)^2), which never passes the nearest one and converges cubically.
  BATCHEIG_DEVICE void iterate() {
    constexpr int most_steps = 6;
    const R low = shifts_[low_];
    const R high = shifts_[high_];
    R x = (low + high) / 2;
    bool searching = !is_found();
    BATCHEIG_UNROLL_BY(1)
    for (int steps = 0; steps < most_steps && hw::any_in_warp(searching); ++steps) {
      const auto minors = minors_at<3>(sturm_, grading_, x);
      const auto [value, slope, half_curvature] = minors.last;
      const R newton = value / slope;
      const R step = std::fabs(newton) * inverse_root(1 - 2 * newton * (half_curvature / slope));
      searching = searching && !minors.underflowed && is_finite(slope) && is_finite(step);
      if (!searching) continue;

      // No other eigenvalue is nearer than the ends of the bracket, which bounds the error that the step leaves.
      const R relative_step = step * reciprocal(lesser(x - low, high - x));
      const R error = step * lesser(R(1), static_cast<R>(sturm_.n) * relative_step * relative_step);
      const bool is_below = (value > 0) == (index_ % 2 == 0);
      x = greater(low, lesser(is_below ? x + step : x - step, high));
      searching = error > Limits<R>::epsilon * greater(std::fabs(x), grading_.least_row);
      if (!searching) eigenvalue_ = x;
    }
  }

  SturmSequence<R> sturm_;
  Grading<R> grading_;
  Shifts<R> shifts_;
  Subwarp subwarp_;
  int index_;
  R eigenvalue_ = not_a_number<R>();
  // The bracket: the eigenvalue lies above the shift `low_`, and at most at `high_`.
  Ordinal low_ = 0;
  Ordinal high_;
  int up_to_low_ = 0;
  int up_to_high_;
};

}  // namespace batcheig::kernels
