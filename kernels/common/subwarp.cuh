// Parts of a warp whose size is chosen at the launch, so that a small problem can use lanes that would be idle.
#pragma once

#include "kernels/common/indices.cuh"

namespace batcheig::kernels {

/// A few neighbouring lanes that work on one index together. Their number is a power of two.
struct Subwarp {
  int index;
  int lane;
  int size;

  BATCHEIG_DEVICE static Subwarp of_thread(int thread, int size_log2) {
    return {thread >> size_log2, thread & ((1 << size_log2) - 1), 1 << size_log2};
  }

  [[nodiscard]] BATCHEIG_DEVICE bool is_first() const { return lane == 0; }

  /// Deals the numbers below `count` out to the lanes, and calls visit(number, true) for each. Calls come several at a
  /// time, so that their latencies overlap; the last few are filled up with visit(count - 1, false).
  template <class Visit>
  BATCHEIG_DEVICE void for_each(int count, Visit visit) const {
    constexpr int batch = 4;
    int first = lane;
    BATCHEIG_UNROLL_BY(1)
    for (; first + (batch - 1) * size < count; first += batch * size) {
      BATCHEIG_UNROLL
      for (int i = 0; i < batch; ++i) visit(first + i * size, true);
    }
    if (first >= count) return;
    BATCHEIG_UNROLL
    for (int i = 0; i < batch - 1; ++i) visit(lesser(first + i * size, count - 1), first + i * size < count);
  }

  // Every lane of the warp must take part in these.

  template <class Number>
  [[nodiscard]] BATCHEIG_DEVICE Number from_lane(Number number, int source) const {
    return hw::shuffle(number, kernels::lane() - lane + source);
  }

  template <class... Numbers>
  BATCHEIG_DEVICE void sum(Numbers&... numbers) const {
    for (int mask = 1; mask < size; mask *= 2) ((numbers += hw::shuffle_xor(numbers, mask)), ...);
  }

  template <class R>
  BATCHEIG_DEVICE void multiply(R& number) const {
    for (int mask = 1; mask < size; mask *= 2) number *= hw::shuffle_xor(number, mask);
  }
};

}  // namespace batcheig::kernels
