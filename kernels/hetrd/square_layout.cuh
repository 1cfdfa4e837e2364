// Who holds what of a resident square. Its rows are dealt out to the blocks in turn, a *strip* at a time. Its columns
// are dealt out to the threads, each of which has one in each of its *slots*.
#pragma once

#include "kernels/hetrd/block_group.cuh"
#include "kernels/hetrd/resident_steps.cuh"

namespace batcheig::kernels {

inline constexpr int strip_rows = 4;

/// No GPU has the shared memory for a much larger square.
template <class T>
inline constexpr int most_square_slots = sizeof(T) == 16  ? 6
                                         : sizeof(T) == 8 ? 8
                                                          : 10;

/// Of the block that has most.
BATCHEIG_HOST_DEVICE constexpr int strips_per_block(int order, int blocks) {
  return ceil_div(order, blocks * strip_rows);
}

/// The position of a row in one of the block's strips.
BATCHEIG_DEVICE int strip_position(int strip, int row) {
  return (strip * BlockGroup::size() + BlockGroup::rank()) * strip_rows + row;
}

BATCHEIG_DEVICE int slot_position(int slot) { return slot * resident_threads + hw::thread(); }

/// The orders that need at most Count slots, and more than `filled`. Each such range has its own code, since branches
/// over the slots would cost more than the work in them.
template <class T, int Count>
struct SlotRange {
  static constexpr int count = Count;
  static constexpr int filled = Count <= 4 || sizeof(T) == 16 ? Count - 1 : Count - 2;

  /// Whether the slot's column is one of the first `columns`, which are at least those of the filled slots.
  BATCHEIG_DEVICE static bool is_live(int slot, int columns) { return slot < filled || slot_position(slot) < columns; }

  /// How far the slot's column lies below the top. The bound changes nothing, but spares the early slots their tests.
  BATCHEIG_DEVICE static int depth(int slot, int order) {
    return greater(order - 1 - slot_position(slot), (filled - slot - 1) * resident_threads + 1);
  }
};

template <class T>
struct SquareShared {
  ResidentScalars<T> scalars;
  T* v;  ///< For the block's rows, as is p.
  T* p;
  T* top_column;  ///< For the first strip, which lies in registers.
  T* terms;       ///< Of A x: one from each thread for each strip.
  int ld;
  T* entries;  ///< The other strips, by rows.

  template <class Memory>
  BATCHEIG_HOST_DEVICE SquareShared(Memory& memory, int order, int strips)
      : scalars(memory),
        v(memory.template take<T>(strips * strip_rows)),
        p(memory.template take<T>(strips * strip_rows)),
        top_column(memory.template take<T>(strip_rows)),
        terms(memory.template take<T>(strips * resident_threads)),
        ld(round_up(order, warp_size)),
        entries(memory.template take<T>((strips - 1) * strip_rows * ld)) {}
};

}  // namespace batcheig::kernels
