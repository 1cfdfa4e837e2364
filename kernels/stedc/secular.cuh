// The roots of the secular equation, 1 / rho + sum weight_i / (pole_i - x) = 0, one after each pole.
//
// A root is sought at a distance t > 0 from the nearer pole beside it, the origin. The equation is then
// rest(t) = weight / t. Each step keeps the origin's term as it is, and replaces the rest by a constant and one pole
// that match its value, slope and curvature. That converges cubically, however small the origin's weight.
#pragma once

#include "kernels/common/subwarp.cuh"
#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

/// All terms but the origin's, with the sign that makes them rise with t.
template <class R>
struct Rest {
  R value;
  R slope;
  R half_curvature;
};

template <class R>
struct RootSearch {
  using Bits = typename Limits<R>::Bits;

  int nearest = 0;  ///< The number of the origin.
  Pole<R> origin{};
  R direction = 1;
  R t = 0;
  R inner = 0;  ///< The root lies between inner and outer.
  R outer = 0;
  /// How far the next step may go, in floating-point numbers. Without a limit the fits can leap to and fro for ever.
  Bits reach = ~Bits{};

  /// The bits of positive numbers ascend about as their logarithms do. Those of NaN and negative numbers come later.
  [[nodiscard]] BATCHEIG_DEVICE bool brackets(R guess) const {
    return bit_cast<Bits>(guess) >= bit_cast<Bits>(inner) && bit_cast<Bits>(guess) <= bit_cast<Bits>(outer);
  }

  /// Takes the guess if it is in the bracket and within reach, and otherwise halves the bracket's logarithm.
  BATCHEIG_DEVICE void move_to(R guess) {
    const Bits from = bit_cast<Bits>(t);
    const Bits to = bit_cast<Bits>(guess);
    const Bits step = to > from ? to - from : from - to;
    const bool is_taken = brackets(guess) && step <= reach;
    t = is_taken ? guess : bit_cast<R>((bit_cast<Bits>(inner) + bit_cast<Bits>(outer)) / 2);
    reach = is_taken ? step / 2 : ~Bits{};
  }

  /// The root of the equation in which rest(t + h) is value + slope h / (1 - bend h).
  [[nodiscard]] BATCHEIG_DEVICE R root_of_fit(Rest<R> rest) const {
    const R bend = rest.half_curvature * reciprocal(rest.slope + Limits<R>::smallest);
    const R at_origin = 1 + bend * t;
    // a u^2 + b u = c.
    const R a = rest.slope - bend * rest.value;
    const R b = (rest.value - rest.slope * t) + bend * (rest.value * t + origin.weight);
    const R c = origin.weight * at_origin;
    const R discriminant = std::fabs(b * b + 4 * a * c) + Limits<R>::smallest;
    const R sum = std::fabs(b) + discriminant * inverse_root(discriminant);
    return (b > 0 ? 2 * c : sum) * reciprocal(b > 0 ? sum : 2 * a);
  }
};

/// The whole warp must call this.
template <class R>
BATCHEIG_DEVICE Rest<R> evaluate_rest(const Merge<R>& merge, int poles, Subwarp subwarp, R inverse_rho,
                                      const RootSearch<R>& search) {
  const Root<R> x{search.origin.value, search.direction * search.t};
  R value = 0;
  R slope = 0;
  R half_curvature = 0;
  subwarp.for_each(poles, [&](int i, bool counts) {
    const Pole<R> pole = merge.poles[i];
    const R inverse = reciprocal(x.distance_to(pole.value));
    const R weight = counts && i != search.nearest ? pole.weight : 0;
    const R term = weight * inverse;
    const R its_slope = term * inverse;
    value += term;
    slope += its_slope;
    half_curvature += its_slope * inverse;
  });
  subwarp.sum(value, slope, half_curvature);
  return {search.direction * (inverse_rho + value), slope, search.direction * half_curvature};
}

/// Picks the origin by the sign at the middle of the interval, and takes the first step. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE RootSearch<R> start_search(const Merge<R>& merge, int poles, Subwarp subwarp, R inverse_rho) {
  const int own = subwarp.index;
  const bool is_last = own >= poles - 1;
  const Pole<R> lower = poles > 0 ? merge.poles[own] : Pole<R>{};
  const Pole<R> upper = is_last ? Pole<R>{} : merge.poles[own + 1];
  const R middle = is_last ? merge.rho() : (upper.value - lower.value) / 2;
  const R inverse = reciprocal(middle);
  RootSearch<R> search{.nearest = own, .origin = lower, .t = middle};
  Rest<R> rest = evaluate_rest(merge, poles, subwarp, inverse_rho, search);
  if (poles == 0) return search;

  if (!is_last && rest.value * middle < lower.weight) {
    search = {.nearest = own + 1, .origin = upper, .direction = -1, .t = middle};
    const R both = (lower.weight + upper.weight) * inverse;
    rest = {both - rest.value, rest.slope + (lower.weight - upper.weight) * inverse * inverse,
            both * inverse * inverse - rest.half_curvature};
  }
  // The weights add up to 2. Both bounds have room for rounding.
  search.outer = is_last ? R(2.5) * middle : R(1.01) * middle;
  search.inner = search.origin.weight * hw::rough_reciprocal(2 * inverse_rho + 4 * inverse);
  search.move_to(search.root_of_fit(rest));
  search.reach = ~typename Limits<R>::Bits{};  // The middle may have been near the root by chance.
  return search;
}

/// Moves t, and returns whether it has reached the root.
template <class R>
BATCHEIG_DEVICE bool take_step(RootSearch<R>& search, Rest<R> rest, bool may_fit) {
  constexpr R epsilon = Limits<R>::epsilon;
  // No pole is nearer than t, so a step leaves an error below step^3 / t^2.
  constexpr R last_step = sizeof(R) == sizeof(float) ? 0x1p-8 : 0x1p-18;
  const R t = search.t;
  const R residual = rest.value * t - search.origin.weight;
  search.inner = residual < 0 ? t : search.inner;
  search.outer = residual < 0 ? search.outer : t;
  // The sizes of the terms add up to at most 1 + sqrt(2 slope), by the Cauchy-Schwarz inequality.
  const bool is_rounding = std::fabs(residual) * hw::rough_inverse_root(1 + rest.slope) <= 2 * epsilon * t ||
                           search.outer - search.inner <= 2 * epsilon * t;
  const R guess = search.root_of_fit(rest);
  const bool has_converged = std::fabs(guess - t) <= last_step * t;
  const R last_t = has_converged || search.brackets(guess) ? guess : t;
  search.move_to(may_fit ? guess : R(-1));
  if (has_converged || is_rounding) search.t = last_t;
  return has_converged || is_rounding;
}

/// The subwarp finds the root after pole subwarp.index, if there is one. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void find_root(const Merge<R>& merge, Subwarp subwarp) {
  constexpr int fitted_steps = 40;  // Two or three are usual. Past this only bisection is left, which cannot fail.
  constexpr int most_steps = fitted_steps + 64;
  const int poles = subwarp.index < *merge.chains ? *merge.chains : 0;
  const R inverse_rho = poles > 0 ? reciprocal(merge.rho()) : 0;
  RootSearch<R> search = start_search(merge, poles, subwarp, inverse_rho);
  bool searching = poles > 0;
  BATCHEIG_UNROLL_BY(1)
  for (int steps = 0; steps < most_steps && hw::any_in_warp(searching); ++steps) {
    const Rest<R> rest = evaluate_rest(merge, searching ? poles : 0, subwarp, inverse_rho, search);
    if (searching) searching = !take_step(search, rest, steps < fitted_steps);
  }
  if (poles == 0 || !subwarp.is_first()) return;
  const Root<R> root{search.origin.value, search.direction * search.t};
  merge.roots[subwarp.index] = root;
  merge.value[merge.head[subwarp.index]] = (root.origin + root.offset) * merge.unit();
}

}  // namespace batcheig::kernels
