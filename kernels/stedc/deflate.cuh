// The first steps of a merge: sorting D, and setting aside the eigenpairs that the coupling does not change.
#pragma once

#include "kernels/stedc/merge.cuh"
#include "kernels/stedc/merge_threads.cuh"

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

/// z is the last row of the left half's vectors, followed by the first row of the right half's.
template <class R>
BATCHEIG_DEVICE void read_row(const Merge<R>& merge, int row) {
  const bool in_left = row < merge.left_size;
  const R edge = merge.halves(in_left ? merge.left_size - 1 : merge.left_size, in_left ? row : row - merge.left_size);
  merge.rows[row] = {merge.eigenvalues[row], !in_left && merge.coupling < 0 ? -edge : edge};
}

/// Moves one row to its position, as a chain of its own. Of equal entries of D, the left half's come first.
template <class R>
BATCHEIG_DEVICE void sort_row(const Merge<R>& merge, int row) {
  const bool in_left = row < merge.left_size;
  const auto [value, z] = merge.rows[row];
  const Row<R>* other = merge.rows + (in_left ? merge.left_size : 0);
  int low = 0;
  int high = in_left ? merge.size - merge.left_size : merge.left_size;
  while (low < high) {
    const int middle = (low + high) >> 1;
    const R other_value = other[middle].d;
    const bool is_before = other_value < value || (other_value == value && !in_left);
    low = is_before ? middle + 1 : low;
    high = is_before ? high : middle;
  }
  const int position = low + (in_left ? row : row - merge.left_size);
  merge.position[row] = position;
  merge.value[position] = value;
  merge.z[position] = is_negligible(z, value, merge.coupling) ? 0 : z;
  merge.before[position] = 0;
  merge.weight[position] = z * z;
}

/// Lists the chains and their poles, and returns how many there are.
template <class R, class Threads>
BATCHEIG_DEVICE int list_chains(const Merge<R>& merge, Threads threads) {
  const auto is_head = [&](int position) { return merge.z[position] != 0 && merge.before[position] == 0; };
  int heads = 0;
  threads.for_each(merge.size, [&](int position) { heads += is_head(position) ? 1 : 0; });
  const PrefixSum chains = threads.scan(heads);
  int chain = chains.before - 1;
  threads.for_each(merge.size, [&](int position) {
    const Pole<R> pole{merge.value[position] * merge.per_unit(), merge.weight[position]};
    const bool is_coupled = merge.z[position] != 0;
    if (is_head(position)) {
      merge.head[++chain] = position;
      merge.poles[chain] = pole;
    }
    merge.chain[position] = is_coupled ? chain : merge.no_chain;
    if (position == 0) *merge.chains = chains.total;
  });
  threads.sync();
  return chains.total;
}

/// Whether the rotation that moves one weight onto the other leaves only a negligible entry off the diagonal.
template <class R>
BATCHEIG_DEVICE bool can_join(Pole<R> lower, Pole<R> upper) {
  const R relative_gap = (upper.value - lower.value) * (1 / deflation_tolerance<R>);
  const R total = lower.weight + upper.weight;
  return (relative_gap * lower.weight) * (relative_gap * upper.weight) <= total * total;
}

/// Goes through the poles from `first` on, for as long as each could join the one before it, and joins what it can.
/// A joined pole stays between its parts, so the gaps at both ends of this run can only grow. The rotations are not
/// recorded: the eigenvectors follow from z and `before`.
template <class R>
BATCHEIG_DEVICE void join_run(const Merge<R>& merge, int first, int poles) {
  int head = merge.head[first];
  Pole<R> joined = merge.poles[first];
  for (int i = first + 1; i < poles && can_join(merge.poles[i - 1], merge.poles[i]); ++i) {
    const Pole<R> next = merge.poles[i];
    const int position = merge.head[i];
    if (!can_join(joined, next)) {
      head = position;
      joined = next;
      continue;
    }
    const R shift = (next.value - joined.value) * (joined.weight * reciprocal(joined.weight + next.weight));
    merge.value[position] = (joined.value + shift) * merge.unit();
    merge.before[position] = joined.weight;
    joined = {greater(joined.value, next.value - shift), joined.weight + next.weight};
    merge.value[head] = joined.value * merge.unit();
    merge.weight[head] = joined.weight;
  }
}

/// From the halves to the poles of the secular equation.
template <class R, class Threads>
BATCHEIG_DEVICE void sort_and_deflate(const Merge<R>& merge, Threads threads) {
  threads.for_each(merge.size, [&](int row) { read_row(merge, row); });
  threads.sync();
  threads.for_each(merge.size, [&](int row) { sort_row(merge, row); });
  threads.sync();
  const int poles = list_chains(merge, threads);

  const auto is_close = [&](int i) { return i > 0 && can_join(merge.poles[i - 1], merge.poles[i]); };
  bool has_close_poles = false;
  threads.for_each(poles, [&](int i) { has_close_poles |= is_close(i); });
  if (!threads.any(has_close_poles)) return;
  threads.for_each(poles, [&](int i) {
    if (!is_close(i)) join_run(merge, i, poles);
  });
  threads.sync();
  list_chains(merge, threads);
}

}  // namespace batcheig::kernels
