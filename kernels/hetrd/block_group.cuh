// The blocks of one row of the grid, which work on one matrix.
#pragma once

#include "kernels/hetrd/panel_layout.cuh"

namespace batcheig::kernels {

class BlockGroup {
 public:
  /// The counter starts at zero.
  BATCHEIG_DEVICE explicit BlockGroup(unsigned* arrivals) : arrivals_(arrivals) {}

  BATCHEIG_DEVICE static int size() { return hw::blocks_x(); }
  BATCHEIG_DEVICE static int rank() { return hw::block_x(); }

  /// Neighbouring warps are in different blocks, which spreads a short list of work over the multiprocessors.
  BATCHEIG_DEVICE static int warp_rank() { return warp() * size() + rank(); }
  BATCHEIG_DEVICE static int warps() { return panel_warps * size(); }

  /// A barrier. Once its own block is there, one thread calls publish(), whose writes all will see too.
  template <class Publish>
  BATCHEIG_DEVICE void sync(Publish publish) {
    hw::sync_block();
    expected_ += size();
    if (hw::thread() == 0) {
      publish();
      if (size() > 1) hw::arrive_and_wait(arrivals_, expected_);
    }
    hw::sync_block();
  }

  BATCHEIG_DEVICE void sync() {
    sync([] {});
  }

 private:
  unsigned* arrivals_;
  unsigned expected_ = 0;
};

}  // namespace batcheig::kernels
