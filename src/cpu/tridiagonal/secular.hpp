// The eigenvalues of a merge: the roots of 1 / rho + sum z_i^2 / (pole_i - x), one after each pole.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>

#include "cpu/linalg/lapack.hpp"
#include "cpu/tridiagonal/merge.hpp"

namespace batcheig::cpu {

/// A root as its distance from the nearest pole, from which its distance to any pole follows without cancellation.
template <class R>
struct Root {
  int origin;
  R offset;
};

/// With fewer than three poles, laed4 does not tell the distances.
template <class R>
Root<R> root_in_closed_form(const Merge<R>& merge, int j) {
  const R first = merge.rho() * merge.pole_z[0] * merge.pole_z[0];
  if (merge.counts->poles == 1) return {0, first};

  // From the second pole, the roots solve t^2 - sum t - second gap = 0.
  const R second = merge.rho() * merge.pole_z[1] * merge.pole_z[1];
  const R gap = merge.pole[1] - merge.pole[0];
  const R sum = first + second - gap;
  const R spread = std::sqrt(sum * sum + 4 * second * gap);
  const R from_first = 2 * first * gap / (first + second + gap + spread);
  if (j == 0 && from_first <= gap / 2) return {0, from_first};
  const R larger = (sum + std::copysign(spread, sum)) / 2;
  return {1, (larger > 0) == (j == 1) ? larger : -second * gap / larger};
}

/// Finds the root after pole j, with an entry of scratch for each pole. Returns whether it converged.
template <class R>
bool find_root(const Merge<R>& merge, int j, R* distances) {
  const int poles = merge.counts->poles;
  Root<R> root{};
  if (poles < 3) {
    root = root_in_closed_form(merge, j);
  } else {
    if (!lapack::laed4(poles, j, merge.pole, merge.pole_z, merge.rho(), distances)) return false;
    root.origin = j + 1 < poles && distances[j + 1] < -distances[j] ? j + 1 : j;
    root.offset = -distances[root.origin];
  }
  merge.origin[j] = merge.pole[root.origin];
  merge.offset[j] = root.offset;
  merge.pairs[j] = {(merge.origin[j] + root.offset) * merge.unit, Eigenpair<R>::Source::root, j};
  return std::isfinite(root.offset);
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
