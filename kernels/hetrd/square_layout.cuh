// Who holds what of a resident square. Its rows are dealt out to the blocks in turn, a *row panel* at a time. Its
// columns are dealt out to the threads, each of which has one in each of its *slots*.
#pragma once

#include "kernels/hetrd/block_group.cuh"
#include "kernels/hetrd/resident_steps.cuh"

namespace batcheig::kernels {

inline constexpr int row_panel_height = 4;

/// No GPU has the shared memory for a much larger square.
template <class T>
inline constexpr int most_square_slots = sizeof(T) == 16  ? 6
                                         : sizeof(T) == 8 ? 8
                                                          : 10;

/// Of the block that has most.
BATCHEIG_HOST_DEVICE constexpr int row_panels_per_block(int order, int blocks) {
  return ceil_div(order, blocks * row_panel_height);
}

/// The position of a row in one of the block's row panels.
BATCHEIG_DEVICE int panel_position(int panel, int row) {
  return (panel * BlockGroup::size() + BlockGroup::rank()) * row_panel_height + row;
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
  T* top_column;  ///< For the first row panel, which lies in registers.
  T* terms;       ///< Of A x: one from each thread for each row panel.
  int ld;
  T* entries;  ///< The other row panels, by rows.

  template <class Memory>
  BATCHEIG_HOST_DEVICE SquareShared(Memory& memory, int order, int panels)
      : scalars(memory),
        v(memory.template take<T>(panels * row_panel_height)),
        p(memory.template take<T>(panels * row_panel_height)),
        top_column(memory.template take<T>(row_panel_height)),
        terms(memory.template take<T>(panels * resident_threads)),
        ld(round_up(order, warp_size)),
        entries(memory.template take<T>((panels - 1) * row_panel_height * ld)) {}
};

}  // namespace batcheig::kernels
