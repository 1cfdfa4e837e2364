// The eigenvalues of a merge: the roots of 1 / rho + sum z_i^2 / (pole_i - x), one after each pole.
//
// The iteration is R.-C. Li's (LAPACK Working Note 89), as on the GPU: fit two poles and a constant, and change between
// the "fixed weight" and the "middle way" fit when progress is slow. LAPACK's laed4 can fail, or stop early, when poles
// lie far beyond rho, as they do where a merge deflates at its own scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "cpu/tridiagonal/merge.hpp"

namespace batcheig::cpu {

/// The smaller or larger root of c x^2 - a x + b (for c > 0), without cancellation. NaN if it is at infinity.
template <class R>
R quadratic_root(R c, R a, R b, bool larger) {
  const R root = (larger ? 1 : -1) * std::sqrt(std::abs(a * a - 4 * b * c));
  const bool same_sign = larger == (a >= 0);
  const R denominator = same_sign ? 2 * c : a - root;
  return denominator == 0 ? std::numeric_limits<R>::quiet_NaN() : (same_sign ? a + root : 2 * b) / denominator;
}

/// Finds a root as its distance t > 0 from the nearer of the poles beside it, the origin. Its distance to any pole then
/// follows without cancellation.
template <class R>
class RootSearch {
 public:
  /// For the root after pole j.
  RootSearch(const Merge<R>& merge, int j)
      : m_(merge), poles_below_(j + 1), last_(j + 1 == merge.counts->poles), origin_(merge.pole[j]) {
    if (merge.counts->poles == 1) {
      t_ = merge.rho() * weight(0);
    } else {
      start(j);
      iterate();
    }
  }

  [[nodiscard]] R origin() const { return origin_; }
  [[nodiscard]] R offset() const { return direction_ * t_; }

 private:
  static constexpr R epsilon = std::numeric_limits<R>::epsilon();

  /// The function times the direction, so that it rises with t whichever pole is the origin.
  struct Value {
    R value;
    R magnitude;  ///< The sum of the sizes of its terms, which bounds its rounding error.
    R slope;
    R slope_behind;  ///< The part of the slope from the origin and the poles behind it.
  };

  [[nodiscard]] R weight(int pole) const { return m_.pole_z[pole] * m_.pole_z[pole]; }

  /// The sums of the terms of some poles, and of their slopes.
  [[nodiscard]] std::pair<R, R> sum_terms(int begin, int end) const {
    const R origin = origin_;
    const R to_x = offset();
    R sum = 0;
    R slope = 0;
#pragma omp simd reduction(+ : sum, slope)
    for (int i = begin; i < end; ++i) {
      const R ratio = m_.pole_z[i] / ((m_.pole[i] - origin) - to_x);
      sum += m_.pole_z[i] * ratio;
      slope += ratio * ratio;
    }
    return {sum, slope};
  }

  [[nodiscard]] Value evaluate() const {
    const auto [below, slope_below] = sum_terms(0, poles_below_);
    const auto [above, slope_above] = sum_terms(poles_below_, m_.counts->poles);
    const R constant = 1 / m_.rho();
    return {direction_ * (constant + below + above), constant - below + above, slope_below + slope_above,
            direction_ > 0 ? slope_below : slope_above};
  }

  /// Picks the origin by the sign at the middle of the interval, and guesses from the two nearest poles.
  void start(int j) {
    const int other = last_ ? j - 1 : j + 1;
    far_ = m_.pole[other] - m_.pole[j];
    const R middle = (last_ ? m_.rho() : far_) / 2;
    t_ = middle;
    const R at_middle = evaluate().value;
    const bool from_other = !last_ && at_middle < 0;
    if (from_other) {
      origin_ = m_.pole[other];
      direction_ = -1;
    }
    near_weight_ = weight(from_other ? other : j);
    const R far_weight = weight(from_other ? j : other);

    // The weights add up to one. Both bounds have room for rounding.
    outer_ = (last_ ? R(2.5) : R(1.01)) * middle;
    inner_ = near_weight_ / (2 / m_.rho() + 4 / std::abs(far_));
    const R rest = direction_ * at_middle + near_weight_ / middle - far_weight / (far_ - middle);
    move_to(quadratic_root(rest, rest * far_ + near_weight_ + far_weight, near_weight_ * far_, last_));
  }

  void iterate() {
    constexpr int fitted_steps = 40;  // Three is usual. Past this only bisection is left, which cannot fail.
    constexpr int most_steps = fitted_steps + 64;
    bool middle_way = false;
    R previous = 0;
    for (int steps = 0; steps < most_steps; ++steps) {
      const Value f = evaluate();
      (f.value < 0 ? inner_ : outer_) = t_;
      if (f.value * previous > 0 && std::abs(f.value) > std::abs(previous) / 10) middle_way = !middle_way;
      previous = f.value;

      const R step = fitted_step(f, middle_way);
      // No pole is nearer than t, so the error that such a step leaves is below 2 step^2 / t.
      if (std::islessequal(std::abs(step), t_ * std::sqrt(epsilon) / 2)) {
        t_ += step;
        return;
      }
      if (std::abs(f.value) <= 2 * epsilon * f.magnitude || outer_ - inner_ <= 2 * epsilon * t_) return;
      move_to(steps < fitted_steps ? t_ + step : -1);
    }
  }

  /// The change of t that zeroes the fit to the value and the slope.
  [[nodiscard]] R fitted_step(const Value& f, bool middle_way) const {
    const R to_far = far_ - t_;
    const R near_slope = middle_way && !last_ ? f.slope_behind : near_weight_ / t_ / t_;
    const R constant = f.value + t_ * near_slope - to_far * (f.slope - near_slope);
    return quadratic_root(constant, (to_far - t_) * f.value + t_ * f.slope * to_far, -t_ * f.value * to_far, last_);
  }

  /// Takes the guess if it is in the bracket, and otherwise halves the bracket's logarithm.
  void move_to(R guess) {
    t_ = !std::isnan(guess) && guess >= inner_ && guess <= outer_ ? guess : std::sqrt(inner_) * std::sqrt(outer_);
  }

  const Merge<R>& m_;
  int poles_below_;
  bool last_;  ///< This root lies beyond all poles.
  R origin_;
  R direction_ = 1;
  R far_ = 0;  ///< The t of the other pole of the fit; negative for the last root.
  R near_weight_ = 0;
  R t_ = 0;
  R inner_ = 0;  ///< The root lies between these two.
  R outer_ = 0;
};

/// Finds the root after pole j.
template <class R>
void find_root(const Merge<R>& merge, int j) {
  const RootSearch root(merge, j);
  merge.origin[j] = root.origin();
  merge.offset[j] = root.offset();
  merge.pairs[j] = {(root.origin() + root.offset()) * merge.unit, Eigenpair<R>::Source::root, j};
}

/// Puts the roots and the pairs that were set aside into one ascending order.
template <class R>
void sort_pairs(const Merge<R>& merge) {
  std::sort(merge.pairs, merge.pairs + merge.size, [](const auto& x, const auto& y) {
    return std::tie(x.value, x.source, x.index) < std::tie(y.value, y.source, y.index);
  });
  int mixed = 0;
  for (int j = 0; j < merge.size; ++j) {
    merge.values[j] = merge.pairs[j].value;
    merge.pairs[j].mixed_before = mixed;
    if (merge.pairs[j].is_mixed()) ++mixed;
  }
}

}  // namespace batcheig::cpu
