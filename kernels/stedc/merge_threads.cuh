// The threads that sort and deflate one merge together: a part of a warp in a leaf, and else a block.
// Each has a run of consecutive indices.
#pragma once

#include "kernels/common/subwarp.cuh"

namespace batcheig::kernels {

struct PrefixSum {
  int before;  ///< Over the earlier threads.
  int total;
};

/// The whole warp must call this.
BATCHEIG_DEVICE PrefixSum prefix_sum(Subwarp subwarp, int own) {
  PrefixSum sum{0, own};
  for (int mask = 1; mask < subwarp.size; mask *= 2) {
    const int other = hw::shuffle_xor(sum.total, mask);
    sum = {sum.before + ((subwarp.lane & mask) != 0 ? other : 0), sum.total + other};
  }
  return sum;
}

/// It has a lane for each index. All the subwarps of a warp go in step.
struct SubwarpThreads {
  Subwarp subwarp;

  template <class Visit>
  BATCHEIG_DEVICE void for_each(int count, Visit visit) const {
    if (subwarp.lane < count) visit(subwarp.lane);
  }

  BATCHEIG_DEVICE static void sync() { hw::sync_warp(); }
  BATCHEIG_DEVICE static bool any(bool holds) { return hw::any_in_warp(holds); }
  [[nodiscard]] BATCHEIG_DEVICE PrefixSum scan(int own) const { return prefix_sum(subwarp, own); }
};

struct BlockThreads {
  int* slots;  ///< One for each warp.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit BlockThreads(Memory& memory) : slots(memory.template take<int>(warp_size)) {}

  template <class Visit>
  BATCHEIG_DEVICE static void for_each(int count, Visit visit) {
    const int run = count <= hw::threads() ? 1 : ceil_div(count, hw::threads());
    const int end = lesser(hw::thread() * run + run, count);
    BATCHEIG_UNROLL_BY(1)
    for (int i = hw::thread() * run; i < end; ++i) visit(i);
  }

  BATCHEIG_DEVICE static void sync() { hw::sync_block(); }
  BATCHEIG_DEVICE static bool any(bool holds) { return hw::any_in_block(holds); }

  /// Two of these need a sync between them.
  [[nodiscard]] BATCHEIG_DEVICE PrefixSum scan(int own) const {
    const Subwarp lanes{warp(), lane(), warp_size};
    const PrefixSum in_warp = prefix_sum(lanes, own);
    if (lane() == 0) slots[warp()] = in_warp.total;
    hw::sync_block();
    int total = lane() * warp_size < hw::threads() ? slots[lane()] : 0;
    int before = lane() < warp() ? total : 0;
    lanes.sum(total, before);
    return {before + in_warp.before, total};
  }
};

}  // namespace batcheig::kernels
