// The blocks of one row of the grid, which work on one matrix.
#pragma once

#include "kernels/hetrd/panel_layout.cuh"

namespace batcheig::kernels {

class Team {
 public:
  /// The counter starts at zero.
  BATCHEIG_DEVICE explicit Team(unsigned* arrivals) : arrivals_(arrivals) {}

  BATCHEIG_DEVICE static int size() { return hw::blocks_x(); }
  BATCHEIG_DEVICE static int rank() { return hw::block_x(); }

  /// Neighbouring warps are in different blocks, which spreads a short list of work over the multiprocessors.
  BATCHEIG_DEVICE static int warp_rank() { return warp() * size() + rank(); }
  BATCHEIG_DEVICE static int warps() { return panel_warps * size(); }

  /// A barrier. Once its own block is there, one thread calls last_word(), whose writes all will see too.
  template <class LastWord>
  BATCHEIG_DEVICE void meet(LastWord last_word) {
    hw::sync_block();
    expected_ += size();
    if (hw::thread() == 0) {
      last_word();
      if (size() > 1) hw::arrive_and_wait(arrivals_, expected_);
    }
    hw::sync_block();
  }

  BATCHEIG_DEVICE void meet() {
    meet([] {});
  }

 private:
  unsigned* arrivals_;
  unsigned expected_ = 0;
};

}  // namespace batcheig::kernels
