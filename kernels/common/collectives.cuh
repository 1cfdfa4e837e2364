// Sums over lanes and blocks. Their order is fixed, so results repeat bit for bit.
#pragma once

#include "kernels/common/indices.cuh"
#include "kernels/common/scalar.cuh"

namespace batcheig::kernels {

template <class T>
BATCHEIG_DEVICE T from_lane(T x, int source) {
  return map_parts(x, [source](Real<T> part) { return hw::shuffle(part, source); });
}

template <class T>
BATCHEIG_DEVICE T from_partner(T x, int lane_mask) {
  return map_parts(x, [lane_mask](Real<T> part) { return hw::shuffle_xor(part, lane_mask); });
}

/// Gives each lane the sum over the Count lanes that lie Stride apart with it.
template <int Count = warp_size, int Stride = 1, class T>
BATCHEIG_DEVICE T sum_over_lanes(T x) {
  BATCHEIG_UNROLL
  for (int mask = Stride; mask < Count * Stride; mask *= 2) x = x + from_partner(x, mask);
  return x;
}

/// Count sums over the Count lanes that lie Stride apart, for Count - 1 exchanges: lane number i of them gets sum i.
template <int Count, int Stride, class T>
BATCHEIG_DEVICE T scatter_sums(const T* terms) {
  if constexpr (Count == 1) {
    return terms[0];
  } else {
    constexpr int mask = Count / 2 * Stride;
    const T low = scatter_sums<Count / 2, Stride>(terms);
    const T high = scatter_sums<Count / 2, Stride>(terms + Count / 2);
    const bool upper = (lane() & mask) != 0;
    return (upper ? high : low) + from_partner(upper ? low : high, mask);
  }
}

template <int Count, class R>
BATCHEIG_DEVICE R sum_of_slots(const R* slots) {
  if constexpr (Count == 1)
    return slots[0];
  else
    return sum_of_slots<Count / 2>(slots) + sum_of_slots<Count - Count / 2>(slots + Count / 2);
}

/// `slots` has a place for each warp, and may be written again after the block's next barrier.
template <int Warps, class R>
BATCHEIG_DEVICE R sum_over_block(R x, R* slots) {
  x = sum_over_lanes(x);
  if (lane() == 0) slots[warp()] = x;
  hw::sync_block();
  return sum_of_slots<Warps>(slots);
}

template <int Warps>
BATCHEIG_DEVICE int max_over_block(int x, int* slots) {
  x = hw::max_in_warp(x);
  if (lane() == 0) slots[warp()] = x;
  hw::sync_block();
  BATCHEIG_UNROLL
  for (int w = 0; w < Warps; ++w) x = greater(x, slots[w]);
  return x;
}

}  // namespace batcheig::kernels
