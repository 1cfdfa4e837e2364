// The first steps of a merge: sorting D, and setting aside the eigenpairs that the coupling does not change.
#pragma once

#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

/// What may be neglected, relative to the coupling or to an entry of D.
template <class R>
inline constexpr R deflation_tolerance = 2 * Limits<R>::epsilon;

/// An entry of z that is kept has a pole within 1 / epsilon units of zero, which keeps the secular equation in range.
template <class R>
BATCHEIG_DEVICE bool is_negligible(R z, R value, R coupling) {
  constexpr R tolerance = deflation_tolerance<R> * R(0.7);  // z has norm sqrt(2).
  const R scale = greater(std::fabs(value), std::fabs(coupling));
  return std::fabs(coupling * z) <= tolerance * scale + Limits<R>::smallest;
}

/// Moves one row's entries of D and z to their position. Of equal entries, the left half's come first.
template <class R>
BATCHEIG_DEVICE void sort_row(const Merge<R>& merge, int row) {
  const bool in_left = row < merge.left_size;
  const int within = in_left ? row : row - merge.left_size;
  const R value = merge.eigenvalues[row];
  const R edge = merge.halves(in_left ? merge.left_size - 1 : merge.left_size, within);

  const R* other = merge.eigenvalues + (in_left ? merge.left_size : 0);
  int low = 0;
  int high = in_left ? merge.size - merge.left_size : merge.left_size;
  while (low < high) {
    const int middle = (low + high) >> 1;
    if (in_left ? other[middle] < value : other[middle] <= value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const int position = within + low;
  merge.value[position] = value;
  const R z = !in_left && merge.coupling < 0 ? -edge : edge;
  merge.z[position] = is_negligible(z, value, merge.coupling) ? 0 : z;
  merge.row[position] = row;
}

/// Whether the rotation that moves one weight onto the other leaves only a negligible entry off the diagonal.
template <class R>
BATCHEIG_DEVICE bool can_join(R gap, R weight, R other_weight) {
  const R relative_gap = gap * (1 / deflation_tolerance<R>);
  const R total = weight + other_weight;
  return (relative_gap * weight) * (relative_gap * other_weight) <= total * total;
}

/// One thread forms the chains. The rotations are not recorded: the eigenvectors follow from z and `before`.
template <class R>
BATCHEIG_DEVICE void deflate(const Merge<R>& merge) {
  const R unit = merge.unit();
  const R per_unit = merge.per_unit();
  int chain = merge.no_chain;
  R pole = 0;
  R weight = 0;
  R next_value = merge.value[0];
  R next_z = merge.z[0];
  for (int position = 0; position < merge.size; ++position) {
    const R value = next_value * per_unit;
    const R z = next_z;
    if (position + 1 < merge.size) {
      next_value = merge.value[position + 1];
      next_z = merge.z[position + 1];
    }
    if (z == 0) {
      merge.chain[position] = merge.no_chain;
      continue;
    }
    const R gap = value - pole;
    if (chain != merge.no_chain && can_join(gap, weight, z * z)) {
      const R shift = gap * (weight * reciprocal(weight + z * z));
      merge.value[position] = (pole + shift) * unit;
      merge.before[position] = weight;
      pole = greater(pole, value - shift);
      weight += z * z;
    } else {
      merge.head[++chain] = position;
      merge.before[position] = 0;
      pole = value;
      weight = z * z;
    }
    merge.chain[position] = chain;
    merge.pole[chain] = pole;
    merge.weight[chain] = weight;
  }
  *merge.chains = chain + 1;
}

}  // namespace batcheig::kernels
