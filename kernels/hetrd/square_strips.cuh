// One block's strips of a resident square, and the pass over them. The first strip lasts longest, and lies in
// registers.
#pragma once

#include "kernels/hetrd/square_layout.cuh"

namespace batcheig::kernels {

template <class T>
class SquareStrips {
 public:
  /// The lanes of a warp that share a row of a strip in `product`.
  static constexpr int lanes_per_row = warp_size / strip_rows;

  /// A thread's entries of one column or one vector.
  struct Strip {
    T rows[strip_rows];
  };

  /// What a pass over a strip needs for its rows, and what it adds up for them.
  struct Pass {
    Strip v;
    Strip p;
    Strip sums;

    BATCHEIG_DEVICE void update_and_multiply(Strip& a, const VectorEntries<T>& column) {
      BATCHEIG_UNROLL
      for (int i = 0; i < strip_rows; ++i) {
        subtract_product(a.rows[i], v.rows[i], conj(column.q));
        subtract_product(a.rows[i], p.rows[i], conj(column.v));
        add_product(sums.rows[i], a.rows[i], column.x);
      }
    }
  };

  BATCHEIG_DEVICE explicit SquareStrips(const SquareShared<T>& shared) : shared_(shared) {}

  /// Of those that still have a row.
  [[nodiscard]] BATCHEIG_DEVICE int count() const { return count_; }

  /// Takes read(row, column), which must be zero beyond the order.
  template <class Read>
  BATCHEIG_DEVICE void load(int order, Read read) {
    const auto read_strip = [&](int strip, int column) {
      Strip a;
      for (int i = 0; i < strip_rows; ++i) a.rows[i] = read(strip_position(strip, i), column);
      return a;
    };
    while (strip_position(count_, 0) < order) ++count_;
    BATCHEIG_UNROLL
    for (int slot = 0; slot < most_square_slots<T>; ++slot) first_[slot] = read_strip(0, slot_position(slot));
    BATCHEIG_UNROLL_BY(1)
    for (int strip = 1; strip < count_; ++strip) {
      BATCHEIG_UNROLL_BY(1)
      for (int column = hw::thread(); column < order; column += resident_threads) {
        store_strip(strip, column, read_strip(strip, column));
      }
    }
  }

  [[nodiscard]] BATCHEIG_DEVICE Pass start_pass(int strip) const {
    Pass pass{};
    for (int i = 0; i < strip_rows; ++i) {
      pass.v.rows[i] = shared_.v[strip * strip_rows + i];
      pass.p.rows[i] = shared_.p[strip * strip_rows + i];
    }
    return pass;
  }

  /// Shrinks the matrix by one, to this order, updates it and multiplies it by x.
  template <class Slots>
  BATCHEIG_DEVICE void update_and_multiply(int order, Pass first_pass, const VectorEntries<T>* columns) {
    if (strip_position(count_ - 1, 0) == order) --count_;
    pass_over_registers<Slots>(first_pass, order, columns);
    Strip sums = first_pass.sums;
    int strip = 1;
    // The sums of each strip are shuffled while the loads for the next are under way.
    BATCHEIG_UNROLL_BY(1)
    for (; strip < count_; ++strip) {
      Pass pass = start_pass(strip);
      const Strip first_column = load_strip<Slots>(strip, 0, order);
      share_terms(strip - 1, sums);
      pass_over_shared<Slots>(pass, strip, first_column, order, columns);
      sums = pass.sums;
    }
    share_terms(strip - 1, sums);
  }

  /// After a barrier, by a whole warp: the entry of A x in row lane / lanes_per_row of the strip.
  [[nodiscard]] BATCHEIG_DEVICE T product(int strip) const {
    T terms[resident_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < resident_warps; ++w) terms[w] = terms_of(strip)[w * warp_size + lane()];
    return sum_over_lanes<lanes_per_row>(sum_of_slots<resident_warps>(terms));
  }

  /// After the same barrier.
  [[nodiscard]] BATCHEIG_DEVICE T on_top_column(int strip, int row, int order) const {
    return *(strip == 0 ? &shared_.top_column[row] : &entry(strip, row, order - 1));
  }

 private:
  [[nodiscard]] BATCHEIG_DEVICE T& entry(int strip, int row, int column) const {
    return shared_.entries[((strip - 1) * strip_rows + row) * shared_.ld + column];
  }

  [[nodiscard]] BATCHEIG_DEVICE T* terms_of(int strip) const { return shared_.terms + strip * resident_threads; }

  template <class Slots>
  [[nodiscard]] BATCHEIG_DEVICE Strip load_strip(int strip, int slot, int order) const {
    const bool live = Slots::is_live(slot, order);
    Strip a;
    for (int i = 0; i < strip_rows; ++i) a.rows[i] = live ? entry(strip, i, slot_position(slot)) : T{};
    return a;
  }

  BATCHEIG_DEVICE void store_strip(int strip, int column, const Strip& a) const {
    for (int i = 0; i < strip_rows; ++i) entry(strip, i, column) = a.rows[i];
  }

  template <class Slots>
  BATCHEIG_DEVICE void pass_over_registers(Pass& pass, int order, const VectorEntries<T>* columns) {
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      pass.update_and_multiply(first_[slot], columns[slot]);
      if (slot + 1 < Slots::filled || slot_position(slot) != order - 1) continue;  // The top is in no earlier slot.
      for (int i = 0; i < strip_rows; ++i) shared_.top_column[i] = first_[slot].rows[i];
    }
  }

  /// Each column is loaded a slot ahead, since the compiler cannot move loads past stores.
  template <class Slots>
  BATCHEIG_DEVICE void pass_over_shared(Pass& pass, int strip, Strip next, int order,
                                        const VectorEntries<T>* columns) const {
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      Strip a = next;
      if (slot + 1 < Slots::count) next = load_strip<Slots>(strip, slot + 1, order);
      pass.update_and_multiply(a, columns[slot]);
      if (Slots::is_live(slot, order)) store_strip(strip, slot_position(slot), a);
    }
  }

  BATCHEIG_DEVICE void share_terms(int strip, const Strip& sums) const {
    terms_of(strip)[hw::thread()] = scatter_sums<strip_rows, lanes_per_row>(sums.rows);
  }

  SquareShared<T> shared_;
  int count_ = 0;
  Strip first_[most_square_slots<T>];
};

}  // namespace batcheig::kernels
