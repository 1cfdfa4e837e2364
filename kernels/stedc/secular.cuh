// The roots of 1 / rho + sum weight_i / (pole_i - x), one after each pole. The iteration follows R.-C. Li's: fit two
// poles and a constant, switching between the "fixed weight" and the "middle way" fit when progress is slow.
#pragma once

#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

template <class R>
struct SecularValue {
  R value;
  R magnitude;  ///< The sum of the sizes of its terms, which bounds its rounding error.
  R slope;
  R slope_behind;  ///< The part of the slope from the origin and the poles behind it.
};

/// The function at x = origin + direction t, times direction, so that it rises with t whichever pole is the origin.
template <class R>
BATCHEIG_DEVICE SecularValue<R> evaluate_secular(const Merge<R>& merge, int poles, Subwarp subwarp, R inverse_rho,
                                                 R origin, R direction, R t) {
  const R offset = direction * t;
  R sum = 0;
  R magnitude = 0;
  R slope = 0;
  R signed_slope = 0;
  BATCHEIG_UNROLL_BY(4)
  for (int i = subwarp.lane; i < poles; i += subwarp.size) {
    const R inverse = reciprocal((merge.pole[i] - origin) - offset);
    const R term = merge.weight[i] * inverse;
    sum += term;
    magnitude += std::fabs(term);
    slope += term * inverse;
    signed_slope += std::fabs(term) * inverse;
  }
  subwarp.sum(sum, magnitude, slope, signed_slope);
  return {direction * (inverse_rho + sum), inverse_rho + magnitude, slope, (slope - direction * signed_slope) / 2};
}

/// The smaller or larger root of c x^2 - a x + b (for c > 0), without cancellation.
template <class R>
BATCHEIG_DEVICE R quadratic_root(R c, R a, R b, bool larger) {
  const R discriminant = greater(std::fabs(a * a - 4 * b * c), Limits<R>::smallest);
  const R root = (larger ? discriminant : -discriminant) * inverse_root(discriminant);
  const bool same_sign = larger == (a >= 0);
  return (same_sign ? a + root : 2 * b) * reciprocal(same_sign ? 2 * c : a - root);
}

/// The search for one root, at a distance t > 0 from the nearer of the poles beside it.
template <class R>
struct RootSearch {
  bool last = false;  ///< This root lies beyond all poles.
  R origin = 0;
  R direction = 1;
  R far = 0;  ///< The t of the other pole of the fit; negative for the last root.
  R near_weight = 0;
  R t = 0;
  R inner = 0;  ///< The root lies between inner and outer.
  R outer = 0;

  /// Takes the guess if it is in the bracket, which NaN is not, and otherwise halves the bracket's logarithm.
  BATCHEIG_DEVICE void move_to(R guess) {
    t = guess >= inner && guess <= outer ? guess : std::sqrt(inner) * std::sqrt(outer);
  }

  /// The change of t that zeroes the fit to the value and the slope.
  [[nodiscard]] BATCHEIG_DEVICE R step(SecularValue<R> f, bool middle_way) const {
    const R to_far = far - t;
    const R inverse_t = reciprocal(t);
    const R near_slope = middle_way && !last ? f.slope_behind : near_weight * inverse_t * inverse_t;
    const R constant = f.value + t * near_slope - to_far * (f.slope - near_slope);
    return quadratic_root(constant, (to_far - t) * f.value + t * f.slope * to_far, -t * f.value * to_far, last);
  }
};

/// Picks the origin by the sign at the middle of the interval, and guesses from the two nearest poles.
template <class R>
BATCHEIG_DEVICE RootSearch<R> start_search(const Merge<R>& merge, int poles, Subwarp subwarp, R inverse_rho) {
  const bool active = poles > 0;
  const int own = subwarp.index;
  const bool last = own == poles - 1;
  const int other = last ? greater(own - 1, 0) : own + 1;
  const R own_pole = active ? merge.pole[own] : 0;
  const R gap = active ? merge.pole[other] - own_pole : 1;
  const R middle = last ? merge.rho() : gap / 2;
  const R at_middle = evaluate_secular(merge, poles, subwarp, inverse_rho, own_pole, R(1), middle).value;
  if (!active) return {};

  const bool from_other = !last && at_middle < 0;
  RootSearch<R> search{.last = last,
                       .origin = from_other ? merge.pole[other] : own_pole,
                       .direction = from_other ? R(-1) : R(1),
                       .far = gap,
                       .near_weight = merge.weight[from_other ? other : own]};
  if (poles == 1) {
    search.t = merge.rho() * search.near_weight;
    return search;
  }
  // The weights add up to 2. Both bounds have room for rounding.
  search.outer = last ? R(2.5) * middle : R(1.01) * middle;
  search.inner = search.near_weight * reciprocal(2 * inverse_rho + 8 * reciprocal(std::fabs(gap)));
  const R far_weight = merge.weight[from_other ? own : other];
  const R rest =
      search.direction * at_middle + search.near_weight * reciprocal(middle) - far_weight * reciprocal(gap - middle);
  search.move_to(quadratic_root(rest, rest * gap + search.near_weight + far_weight, search.near_weight * gap, last));
  return search;
}

/// The subwarp finds the root after pole subwarp.index, if there is one. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void find_root(const Merge<R>& merge, Subwarp subwarp) {
  constexpr int fitted_steps = 40;  // Four is usual. Past this only bisection is left, which cannot fail.
  constexpr int most_steps = fitted_steps + 64;
  constexpr R epsilon = Limits<R>::epsilon;
  const int poles = subwarp.index < merge.size && subwarp.index < *merge.chains ? *merge.chains : 0;
  const R inverse_rho = poles > 0 ? reciprocal(merge.rho()) : 0;
  RootSearch<R> search = start_search(merge, poles, subwarp, inverse_rho);

  bool searching = poles > 1;
  bool middle_way = false;
  R previous = 0;
  for (int steps = 0; steps < most_steps && hw::any_in_warp(searching); ++steps) {
    const SecularValue<R> f =
        evaluate_secular(merge, searching ? poles : 0, subwarp, inverse_rho, search.origin, search.direction, search.t);
    if (!searching) continue;
    (f.value < 0 ? search.inner : search.outer) = search.t;
    if (f.value * previous > 0 && std::fabs(f.value) > std::fabs(previous) * R(0.1)) middle_way = !middle_way;
    previous = f.value;

    const R step = search.step(f, middle_way);
    if (std::fabs(step) <= search.t * (Limits<R>::root_epsilon / 2)) {
      search.t += step;  // No pole is nearer than t, so the error left is below 2 step^2 / t.
      searching = false;
    } else if (std::fabs(f.value) <= 2 * epsilon * f.magnitude ||
               search.outer - search.inner <= 2 * epsilon * search.t) {
      searching = false;
    } else {
      search.move_to(steps < fitted_steps ? search.t + step : R(-1));
    }
  }
  if (poles == 0 || !subwarp.is_first()) return;
  merge.origin[subwarp.index] = search.origin;
  merge.offset[subwarp.index] = search.direction * search.t;
  merge.value[merge.head[subwarp.index]] = (search.origin + search.direction * search.t) * merge.unit();
}

}  // namespace batcheig::kernels
