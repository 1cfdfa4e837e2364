// Householder QR of a panel, P = Q R with Q = I - V Y^H, by the blocks of one row of the grid.
//
// A lane keeps its column of its warp's rows in registers. Each column x costs one sum over all the rows, x^H P, which
// gives both its reflector and the update of the others. The columns before it are updated too, and so become Y.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/he2hb/scratch.cuh"
#include "kernels/hetrd/reflector.cuh"

namespace batcheig::kernels {

/// Every block has a copy of the top square, so that the pivot row need not be sent. A warp keeps so many rows of it.
inline constexpr int top_rows = bandwidth / qr_warps;
inline constexpr int held_rows = top_rows + warp_size;

/// The first three arrays have a place for even columns and one for odd ones, which saves a barrier.
template <class T>
struct QrShared {
  T* x;             ///< Each warp's rows of it, with zeros down to the pivot row.
  T* pivot_rows;    ///< Before the update.
  T* warp_terms;    ///< Each warp's part of x^H P.
  T* others_terms;  ///< What each warp has received of it from the blocks.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit QrShared(Memory& memory)
      : x(memory.template take<T>(2 * qr_warps * held_rows)),
        pivot_rows(memory.template take<T>(2 * bandwidth)),
        warp_terms(memory.template take<T>(2 * qr_threads)),
        others_terms(memory.template take<T>(qr_threads)) {}
};

template <class T>
class PanelQr {
 public:
  BATCHEIG_DEVICE PanelQr(const ProblemDescriptor<T>& problem, int remaining, int batches)
      : batches_(batches),
        step_(problem, remaining),
        tau_(workspace_of(problem).tau + step_.start),
        shared_(lay_out_shared<QrShared<T>>()) {}

  /// Leaves V, with its ones and zeros, in the place of P, and R and Y in the scratch.
  BATCHEIG_DEVICE void factor() {
    load();
    T y_scale{};
    Reflector<T> h{};
    BATCHEIG_UNROLL_BY(1)
    for (int column = 0; column < bandwidth; ++column) {
      share_x(column);
      send_term(column, dot_with_x(column));
      if (column > 0) write_v(column - 1, h);  // While the terms are on their way.
      const T dot = receive_sum(column);
      const T on_pivot_row = pivot_row(column)[lane()];
      const T head = pivot_row(column)[column];
      h = make_reflector(head, abs_squared(head) + from_lane(real(dot), column));
      const T weight = conj(h.tau) * (on_pivot_row + conj(h.scale) * dot);
      subtract_x(column, lane() == column ? T{} : h.scale * weight, h.scale);

      // Its own column stays v / scale, which takes no work.
      if (lane() == column) y_scale = conj(h.tau) * h.scale;
      const T beta = from_real<T>(h.beta);
      finish_pivot_row(column, lane() == column ? beta : on_pivot_row - weight, head - beta);
    }
    write_v(bandwidth - 1, h);
    store_y(y_scale);
  }

 private:
  BATCHEIG_DEVICE static int rank() { return hw::block_x(); }
  BATCHEIG_DEVICE static int blocks() { return hw::blocks_x(); }

  [[nodiscard]] BATCHEIG_DEVICE int warp_rows() const { return batches_ * qr_batch_rows; }

  [[nodiscard]] BATCHEIG_DEVICE int row_of(int held) const {
    if (held < top_rows) return warp() * top_rows + held;
    return bandwidth + (rank() * qr_warps + warp()) * warp_rows() + held - top_rows;
  }

  /// Calls visit(i) for each place in `held_` that is in use.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_held(Visit visit) const {
    BATCHEIG_UNROLL
    for (int i = 0; i < held_rows; ++i) {
      if (i > top_rows && (i - top_rows) % qr_batch_rows == 0 && (i - top_rows) / qr_batch_rows == batches_) break;
      visit(i);
    }
  }

  /// Whether this block answers for the row, since the top square is in all of them.
  [[nodiscard]] BATCHEIG_DEVICE bool owns(int held) const {
    return (held >= top_rows || rank() == 0) && row_of(held) < step_.rows;
  }

  /// A device with too few registers for the panel keeps the last rows in the place of Y. This visits the warp's own.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_row_in_memory(Visit visit) const {
    const int first = bandwidth + blocks() * qr_warps * warp_rows() + rank() * qr_warps + warp();
    BATCHEIG_UNROLL_BY(1)
    for (int row = first; row < step_.rows; row += blocks() * qr_warps) visit(row);
  }

  [[nodiscard]] BATCHEIG_DEVICE T* x_of(int column) const { return shared_.x + (2 * warp() + column % 2) * held_rows; }
  [[nodiscard]] BATCHEIG_DEVICE T* pivot_row(int column) const { return shared_.pivot_rows + column % 2 * bandwidth; }

  BATCHEIG_DEVICE void load() {
    for_each_held([&](int i) { held_[i] = row_of(i) < step_.rows ? step_.panel(row_of(i), lane()) : T{}; });
    for_each_row_in_memory([&](int row) { step_.scratch.y(row, lane()) = step_.panel(row, lane()); });
  }

  BATCHEIG_DEVICE void share_x(int column) const {
    T* x = x_of(column);
    hw::sync_warp();
    if (lane() == column) {
      for_each_held([&](int i) { x[i] = i >= top_rows || row_of(i) > column ? held_[i] : T{}; });
    }
    BATCHEIG_UNROLL
    for (int i = 0; i < top_rows; ++i) {
      if (row_of(i) == column) pivot_row(column)[lane()] = held_[i];
    }
    hw::sync_warp();
  }

  [[nodiscard]] BATCHEIG_DEVICE T dot_with_x(int column) const {
    constexpr int chains = 4;
    T sums[chains] = {};
    const T* x = x_of(column);
    for_each_held([&](int i) {
      // Only the first block counts the top square.
      if (i == top_rows && rank() > 0) sums[0] = sums[1] = sums[2] = sums[3] = T{};
      add_product(sums[i % chains], conj(x[i]), held_[i]);
    });
    const View<T> y = step_.scratch.y;
    for_each_row_in_memory([&](int row) { add_product(sums[0], conj(y(row, column)), y(row, lane())); });
    return sum_of_slots<chains>(sums);
  }

  BATCHEIG_DEVICE static T sum_over_warps(const T* terms) {
    T own[qr_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < qr_warps; ++w) own[w] = terms[w * warp_size + lane()];
    return sum_of_slots<qr_warps>(own);
  }

  [[nodiscard]] BATCHEIG_DEVICE T* warp_terms(int column) const { return shared_.warp_terms + column % 2 * qr_threads; }
  [[nodiscard]] BATCHEIG_DEVICE unsigned tag(int column) const { return step_.start + column + 1; }
  [[nodiscard]] BATCHEIG_DEVICE Mailbox<T>* mailbox(int sender, int column) const {
    return step_.scratch.mailboxes + (2 * sender + column % 2);
  }

  BATCHEIG_DEVICE void send_term(int column, T term) const {
    warp_terms(column)[hw::thread()] = term;
    hw::sync_block();
    if (blocks() > 1 && warp() == qr_warps - 1) {
      mailbox(rank(), column)->send(lane(), tag(column), sum_over_warps(warp_terms(column)));
    }
  }

  /// Every block adds the same terms in the same order, so all find the same reflector.
  [[nodiscard]] BATCHEIG_DEVICE T receive_sum(int column) const {
    if (blocks() == 1) return sum_over_warps(warp_terms(column));
    constexpr int at_once = 4;
    T sum{};
    BATCHEIG_UNROLL_BY(1)
    for (int first = warp(); first < blocks(); first += at_once * qr_warps) {
      Expected<T> expected[at_once];
      BATCHEIG_UNROLL
      for (int i = 0; i < at_once; ++i) {
        const int sender = first + i * qr_warps;
        expected[i] = {sender < blocks() ? mailbox(sender, column) : nullptr, lane(), tag(column)};
      }
      T terms[at_once];
      receive(expected, terms);
      sum = sum + sum_of_slots<at_once>(terms);
    }
    shared_.others_terms[hw::thread()] = sum;
    hw::sync_block();
    return sum_over_warps(shared_.others_terms);
  }

  /// Below the pivot row, each lane's column loses its multiple of x.
  BATCHEIG_DEVICE void subtract_x(int column, T multiple, T v_scale) {
    const T* x = x_of(column);
    for_each_held([&](int i) { subtract_product(held_[i], x[i], multiple); });
    const View<T> y = step_.scratch.y;
    for_each_row_in_memory([&](int row) {
      if (lane() == column) {
        step_.panel(row, column) = y(row, column) * v_scale;
      } else {
        subtract_product(y(row, lane()), y(row, column), multiple);
      }
    });
  }

  BATCHEIG_DEVICE void write_v(int column, const Reflector<T>& h) const {
    const auto write = [&](int i) {
      if (owns(i)) step_.panel(row_of(i), column) = row_of(i) == column ? from_real<T>(1) : x_of(column)[i] * h.scale;
    };
    if (lane() < top_rows) write(lane());
    if (lane() < warp_rows()) write(top_rows + lane());
    if (rank() == 0 && hw::thread() == 0) tau_[column] = h.tau;
  }

  /// From the diagonal on the row belongs to R, and makes room for Y's.
  BATCHEIG_DEVICE void finish_pivot_row(int column, T updated, T head_of_y) {
    if (warp() != column / top_rows) return;
    if (rank() == 0 && lane() >= column) step_.scratch.below(column, step_.start + lane()) = updated;
    BATCHEIG_UNROLL
    for (int i = 0; i < top_rows; ++i) {
      if (row_of(i) == column) held_[i] = lane() < column ? updated : lane() == column ? head_of_y : T{};
    }
  }

  BATCHEIG_DEVICE void store_y(T scale) const {
    const View<T> y = step_.scratch.y;
    hw::sync_warp();
    for_each_held([&](int i) {
      if (owns(i)) y(row_of(i), lane()) = held_[i] * scale;
    });
    for_each_row_in_memory([&](int row) { y(row, lane()) = y(row, lane()) * scale; });
  }

  int batches_;
  BandStep<T> step_;
  T* tau_;
  QrShared<T> shared_;
  T held_[held_rows];
};

}  // namespace batcheig::kernels
