// What the reduction to band form works in, and what it leaves for hb2st.
#pragma once

#include "kernels/common/mailbox.cuh"
#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// The count of diagonals below the main one. A warp has a lane for each.
inline constexpr int bandwidth = warp_size;
inline constexpr int band_square = bandwidth * bandwidth;

/// The band, in squares of order `bandwidth`. Those on the diagonal stay in the workspace's matrix.
template <class T>
struct Band {
  View<T> below;  ///< The squares under them, side by side. Only their upper triangles are written.

  template <class Memory>
  BATCHEIG_HOST_DEVICE Band(Memory& memory, int n)
      : below(column_major(memory.template take<T>(bandwidth * round_up(n, bandwidth)), bandwidth)) {}
};

inline constexpr int qr_warps = 8;
inline constexpr int qr_threads = qr_warps * warp_size;

/// Under the top square of a panel, each warp has from one to four batches of this many rows.
inline constexpr int qr_batch_rows = 8;
inline constexpr int most_qr_batches = warp_size / qr_batch_rows;

/// The blocks that hold a panel of this height, with so many batches for each warp.
BATCHEIG_HOST_DEVICE constexpr int qr_blocks(int rows, int batches) {
  return greater(ceil_div(rows - bandwidth, qr_warps * batches * qr_batch_rows), 1);
}

/// The terms of a product with a matrix of this order are split among at most so many blocks.
BATCHEIG_HOST_DEVICE constexpr int most_splits(int order) { return lesser(ceil_div(order, 128), 16); }

/// The rows of X that a block finds.
inline constexpr int product_rows = 64;

/// The scratch of he2hb, in whose letters it is named. Rows count from the top of the panel.
template <class T>
struct BandScratch : Band<T> {
  int ld;
  View<T> y;
  View<T> w;
  View<T> x_terms;        ///< One for each split, side by side.
  T* m_terms;             ///< A square for each block that has worked on X.
  View<T> half_m;         ///< M / 2.
  Mailbox<T>* mailboxes;  ///< Two for each block of the QR factorisation.

  template <class Memory>
  BATCHEIG_HOST_DEVICE BandScratch(Memory& memory, int n)
      : Band<T>(memory, n),
        ld(round_up(n, bandwidth)),
        y(column_major(memory.template take<T>(ld * bandwidth), ld)),
        w(column_major(memory.template take<T>(ld * bandwidth), ld)),
        x_terms(column_major(memory.template take<T>(ld * bandwidth * most_splits(n)), ld)),
        m_terms(memory.template take<T>(band_square * ceil_div(n, product_rows) * most_splits(n))),
        half_m(column_major(memory.template take<T>(band_square), bandwidth)),
        mailboxes(memory.template take<Mailbox<T>>(2 * qr_blocks(n, 1))) {}
};

/// One step of one problem. A problem joins when the larger ones have shrunk to its size, so that all the problems of
/// a launch have about the same work.
template <class T>
struct BandStep {
  int start;  ///< The panel's first column.
  int rows;   ///< Of the panel, which is the order of the trailing matrix.
  View<T> panel;
  View<T> trailing;
  BandScratch<T> scratch;

  /// `remaining` is `rows` rounded up to the bandwidth.
  BATCHEIG_DEVICE BandStep(const ProblemDescriptor<T>& problem, int remaining)
      : start(round_up(problem.n, bandwidth) - remaining - bandwidth),
        rows(problem.n - start - bandwidth),
        panel(workspace_of(problem).matrix.from(start + bandwidth, start)),
        trailing(panel.from(0, bandwidth)),
        scratch(scratch_of<BandScratch<T>>(problem)) {}

  BATCHEIG_DEVICE static bool includes(const ProblemDescriptor<T>& problem, int remaining) {
    return problem.n > remaining && !has_failed(problem);
  }
};

}  // namespace batcheig::kernels
