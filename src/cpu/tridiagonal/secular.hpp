// The eigenvalues of a merge: the roots of 1 / rho + sum z_i^2 / (pole_i - x), one after each pole.
//
// The iteration is R.-C. Li's (LAPACK Working Note 89), as on the GPU: fit two poles and a constant, and change between
// the "fixed weight" and the "middle way" fit when progress is slow. LAPACK's laed4 can fail, or stop early, when poles
// lie far beyond rho, as they do where a merge deflates at its own scale.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "cpu/linalg/vector_width.hpp"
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

/// The sums of the secular function's terms, and of their slopes, over the poles below a point and those above it.
template <class R>
struct Terms {
  R below;
  R above;
  R slope_below;
  R slope_above;
};

/// Finds a root as its distance t > 0 from the nearer of the poles beside it, the origin. Its distance to any pole then
/// follows without cancellation.
template <class R>
class RootSearch {
 public:
  RootSearch() = default;

  /// For the root after pole j. It starts at the middle of its interval.
  RootSearch(const Merge<R>& merge, int j)
      : m_(&merge), j_(j), last_(j + 1 == merge.counts->poles), origin_(merge.pole[j]) {
    if (merge.counts->poles > 1) far_ = merge.pole[other_pole()] - origin_;
    t_ = (last_ ? merge.rho() : far_) / 2;
  }

  [[nodiscard]] R origin() const { return origin_; }
  [[nodiscard]] R offset() const { return direction_ * t_; }

  /// Takes the terms at origin() + offset(), and moves on. Returns whether that is now the root.
  [[nodiscard]] bool advance(const Terms<R>& terms) {
    if (m_->counts->poles == 1) {
      t_ = m_->rho() * weight(0);
      return true;
    }
    const Value f = value_of(terms);
    if (steps_++ > 0) return iterate(f);
    start(f.value);
    return false;
  }

  void record() const {
    m_->origin[j_] = origin();
    m_->offset[j_] = offset();
    m_->pairs[j_] = {(origin() + offset()) * m_->unit, Eigenpair<R>::Source::root, j_};
  }

 private:
  static constexpr R epsilon = std::numeric_limits<R>::epsilon();

  /// The function times the direction, so that it rises with t whichever pole is the origin.
  struct Value {
    R value;
    R magnitude;  ///< The sum of the sizes of its terms, which bounds its rounding error.
    R slope;
    R slope_behind;  ///< The part of the slope from the origin and the poles behind it.
  };

  [[nodiscard]] R weight(int pole) const { return m_->pole_z[pole] * m_->pole_z[pole]; }
  [[nodiscard]] int other_pole() const { return last_ ? j_ - 1 : j_ + 1; }

  [[nodiscard]] Value value_of(const Terms<R>& terms) const {
    const auto [below, above, slope_below, slope_above] = terms;
    const R constant = 1 / m_->rho();
    return {direction_ * (constant + below + above), constant - below + above, slope_below + slope_above,
            direction_ > 0 ? slope_below : slope_above};
  }

  /// Picks the origin by the sign at the middle of the interval, and guesses from the two nearest poles.
  void start(R at_middle) {
    const R middle = t_;
    const bool from_other = !last_ && at_middle < 0;
    if (from_other) {
      origin_ = m_->pole[other_pole()];
      direction_ = -1;
    }
    near_weight_ = weight(from_other ? other_pole() : j_);
    const R far_weight = weight(from_other ? j_ : other_pole());

    // The weights add up to one. Both bounds have room for rounding.
    outer_ = (last_ ? R(2.5) : R(1.01)) * middle;
    inner_ = near_weight_ / (2 / m_->rho() + 4 / std::abs(far_));
    const R rest = direction_ * at_middle + near_weight_ / middle - far_weight / (far_ - middle);
    move_to(quadratic_root(rest, rest * far_ + near_weight_ + far_weight, near_weight_ * far_, last_));
  }

  [[nodiscard]] bool iterate(const Value& f) {
    constexpr int fitted_steps = 40;  // Three is usual. Past this only bisection is left, which cannot fail.
    constexpr int most_steps = fitted_steps + 66;
    (f.value < 0 ? inner_ : outer_) = t_;
    if (f.value * previous_ > 0 && 10 * std::abs(f.value) > std::abs(previous_)) middle_way_ = !middle_way_;
    previous_ = f.value;

    const R step = fitted_step(f);
    // No pole is nearer than t, so the error that such a step leaves is below 2 step^2 / t.
    if (std::islessequal(std::abs(step), t_ * std::sqrt(epsilon) / 2)) {
      t_ += step;
      return true;
    }
    if (std::abs(f.value) <= 2 * epsilon * f.magnitude || outer_ - inner_ <= 2 * epsilon * t_) return true;
    move_to(steps_ <= fitted_steps ? t_ + step : -1);
    return steps_ == most_steps;
  }

  /// The change of t that zeroes the fit to the value and the slope.
  [[nodiscard]] R fitted_step(const Value& f) const {
    const R to_far = far_ - t_;
    const R near_slope = middle_way_ && !last_ ? f.slope_behind : near_weight_ / t_ / t_;
    const R constant = f.value + t_ * near_slope - to_far * (f.slope - near_slope);
    return quadratic_root(constant, (to_far - t_) * f.value + t_ * f.slope * to_far, -t_ * f.value * to_far, last_);
  }

  /// Takes the guess if it is in the bracket, and otherwise halves the bracket's logarithm.
  void move_to(R guess) {
    t_ = !std::isnan(guess) && guess >= inner_ && guess <= outer_ ? guess : std::sqrt(inner_) * std::sqrt(outer_);
  }

  const Merge<R>* m_ = nullptr;
  int j_ = 0;
  bool last_ = false;  ///< This root lies beyond all poles.
  bool middle_way_ = false;
  int steps_ = 0;
  R origin_ = 0;
  R direction_ = 1;
  R far_ = 0;  ///< The t of the other pole of the fit; negative for the last root.
  R near_weight_ = 0;
  R t_ = 0;
  R inner_ = 0;  ///< The root lies between these two.
  R outer_ = 0;
  R previous_ = 0;  ///< The value of the step before.
};

/// Finds the terms for `count` searches, with a search in each lane.
template <class R, int Bytes>
struct SumsOfTerms {
  using V = typename VectorOf<R, Bytes>::Type;
  static constexpr int lanes = Bytes / sizeof(R);

  [[gnu::always_inline]] static void run(const Merge<R>* merge, const RootSearch<R>* searches, int count,
                                         Terms<R>* terms) {
    for (int first = 0; first < count; first += lanes) {
      V origin{};
      V offset{};
      for (int lane = 0; lane < lanes; ++lane) {
        origin[lane] = searches[std::min(first + lane, count - 1)].origin();
        offset[lane] = searches[std::min(first + lane, count - 1)].offset();
      }
      V below{};
      V above{};
      V slope_below{};
      V slope_above{};
      for (int i = 0; i < merge->counts->poles; ++i) {
        const V ratio = merge->pole_z[i] / ((merge->pole[i] - origin) - offset);
        const V negative = ratio < 0 ? ratio : 0;
        const V positive = ratio > 0 ? ratio : 0;
        below += merge->pole_z[i] * negative;
        above += merge->pole_z[i] * positive;
        slope_below += negative * negative;
        slope_above += positive * positive;
      }
      for (int lane = 0; lane < std::min(lanes, count - first); ++lane) {
        terms[first + lane] = {below[lane], above[lane], slope_below[lane], slope_above[lane]};
      }
    }
  }
};

/// Finds the roots after up to that many poles, from the `first` on. They take their steps in turns, which fills the
/// lanes and hides the latency of each step's roots and quotients.
template <int Most, class R>
void find_roots(const Merge<R>& merge, int first) {
  std::array<RootSearch<R>, Most> searches;
  std::array<Terms<R>, Most> terms;
  int count = std::min(Most, merge.counts->poles - first);
  for (int k = 0; k < count; ++k) searches[k] = {merge, first + k};
  while (count > 0) {
    run_with_vectors_of<SumsOfTerms, R>(widest_vector_bytes(), &merge, searches.data(), count, terms.data());
    for (int k = count - 1; k >= 0; --k) {
      if (!searches[k].advance(terms[k])) continue;
      searches[k].record();
      searches[k] = searches[--count];
    }
  }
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
