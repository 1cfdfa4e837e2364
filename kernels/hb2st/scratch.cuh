// What the bulge chase works in, and where it leaves its reflectors.
#pragma once

#include "kernels/he2hb/scratch.cuh"

namespace batcheig::kernels {

/// Window k starts at row sweep + 1 + k bandwidth. The last of these may be past the end from the first sweep on.
BATCHEIG_HOST_DEVICE constexpr int window_count(int n) { return ceil_div(n, bandwidth); }

/// The reflectors of a sweep lie end to end in a column of the workspace's matrix, and fill it down to the diagonal.
/// Each has its tau in the place of its leading 1.
template <class T>
BATCHEIG_DEVICE T* reflectors_of_sweep(View<T> matrix, int n, int sweep) {
  return matrix.address(0, n - 1 - sweep);
}

/// Of one window, for the even sweeps and the odd ones.
template <class T>
struct WindowMailboxes {
  Mailbox<T> reflector[2];     ///< From the window above.
  Mailbox<T> first_column[2];  ///< For the window above: what is left of this one's, from the diagonal down.
};

template <class T>
struct ChaseScratch : Band<T> {
  T* squares;  ///< The two of each window, while they are not in registers.
  WindowMailboxes<T>* mailboxes;

  template <class Memory>
  BATCHEIG_HOST_DEVICE ChaseScratch(Memory& memory, int n)
      : Band<T>(memory, n),
        squares(memory.template take<T>(2 * band_square * window_count(n))),
        mailboxes(memory.template take<WindowMailboxes<T>>(window_count(n))) {}
};

}  // namespace batcheig::kernels
