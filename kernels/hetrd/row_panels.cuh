// One block's row panels of a resident square, and the pass over them. The first row panel lasts longest, and lies in
// registers.
#pragma once

#include "kernels/hetrd/square_layout.cuh"

namespace batcheig::kernels {

template <class T>
class RowPanels {
 public:
  /// The lanes of a warp that share a row of a row panel in `product`.
  static constexpr int lanes_per_row = warp_size / row_panel_height;

  /// A thread's entries of one column or one vector.
  struct PanelColumn {
    T rows[row_panel_height];
  };

  /// What a pass over a row panel needs for its rows, and what it adds up for them.
  struct Pass {
    PanelColumn v;
    PanelColumn p;
    PanelColumn sums;

    BATCHEIG_DEVICE void update_and_multiply(PanelColumn& a, const VectorEntries<T>& column) {
      BATCHEIG_UNROLL
      for (int i = 0; i < row_panel_height; ++i) {
        subtract_product(a.rows[i], v.rows[i], conj(column.q));
        subtract_product(a.rows[i], p.rows[i], conj(column.v));
        add_product(sums.rows[i], a.rows[i], column.x);
      }
    }
  };

  BATCHEIG_DEVICE explicit RowPanels(const SquareShared<T>& shared) : shared_(shared) {}

  /// Of those that still have a row.
  [[nodiscard]] BATCHEIG_DEVICE int count() const { return count_; }

  /// Takes read(row, column), which must be zero beyond the order.
  template <class Read>
  BATCHEIG_DEVICE void load(int order, Read read) {
    const auto read_panel = [&](int panel, int column) {
      PanelColumn a;
      for (int i = 0; i < row_panel_height; ++i) a.rows[i] = read(panel_position(panel, i), column);
      return a;
    };
    while (panel_position(count_, 0) < order) ++count_;
    BATCHEIG_UNROLL
    for (int slot = 0; slot < most_square_slots<T>; ++slot) first_[slot] = read_panel(0, slot_position(slot));
    BATCHEIG_UNROLL_BY(1)
    for (int panel = 1; panel < count_; ++panel) {
      BATCHEIG_UNROLL_BY(1)
      for (int column = hw::thread(); column < order; column += resident_threads) {
        store_panel(panel, column, read_panel(panel, column));
      }
    }
  }

  [[nodiscard]] BATCHEIG_DEVICE Pass start_pass(int panel) const {
    Pass pass{};
    for (int i = 0; i < row_panel_height; ++i) {
      pass.v.rows[i] = shared_.v[panel * row_panel_height + i];
      pass.p.rows[i] = shared_.p[panel * row_panel_height + i];
    }
    return pass;
  }

  /// Shrinks the matrix by one, to this order, updates it and multiplies it by x.
  template <class Slots>
  BATCHEIG_DEVICE void update_and_multiply(int order, Pass first_pass, const VectorEntries<T>* columns) {
    if (panel_position(count_ - 1, 0) == order) --count_;
    pass_over_registers<Slots>(first_pass, order, columns);
    PanelColumn sums = first_pass.sums;
    int panel = 1;
    // The sums of each row panel are shuffled while the loads for the next are under way.
    BATCHEIG_UNROLL_BY(1)
    for (; panel < count_; ++panel) {
      Pass pass = start_pass(panel);
      const PanelColumn first_column = load_panel<Slots>(panel, 0, order);
      share_terms(panel - 1, sums);
      pass_over_shared<Slots>(pass, panel, first_column, order, columns);
      sums = pass.sums;
    }
    share_terms(panel - 1, sums);
  }

  /// After a barrier, by a whole warp: the entry of A x in row lane / lanes_per_row of the row panel.
  [[nodiscard]] BATCHEIG_DEVICE T product(int panel) const {
    T terms[resident_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < resident_warps; ++w) terms[w] = terms_of(panel)[w * warp_size + lane()];
    return sum_over_lanes<lanes_per_row>(sum_of_slots<resident_warps>(terms));
  }

  /// After the same barrier.
  [[nodiscard]] BATCHEIG_DEVICE T on_top_column(int panel, int row, int order) const {
    return *(panel == 0 ? &shared_.top_column[row] : &entry(panel, row, order - 1));
  }

 private:
  [[nodiscard]] BATCHEIG_DEVICE T& entry(int panel, int row, int column) const {
    return shared_.entries[((panel - 1) * row_panel_height + row) * shared_.ld + column];
  }

  [[nodiscard]] BATCHEIG_DEVICE T* terms_of(int panel) const { return shared_.terms + panel * resident_threads; }

  template <class Slots>
  [[nodiscard]] BATCHEIG_DEVICE PanelColumn load_panel(int panel, int slot, int order) const {
    const bool live = Slots::is_live(slot, order);
    PanelColumn a;
    for (int i = 0; i < row_panel_height; ++i) a.rows[i] = live ? entry(panel, i, slot_position(slot)) : T{};
    return a;
  }

  BATCHEIG_DEVICE void store_panel(int panel, int column, const PanelColumn& a) const {
    for (int i = 0; i < row_panel_height; ++i) entry(panel, i, column) = a.rows[i];
  }

  template <class Slots>
  BATCHEIG_DEVICE void pass_over_registers(Pass& pass, int order, const VectorEntries<T>* columns) {
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      pass.update_and_multiply(first_[slot], columns[slot]);
      if (slot + 1 < Slots::filled || slot_position(slot) != order - 1) continue;  // The top is in no earlier slot.
      for (int i = 0; i < row_panel_height; ++i) shared_.top_column[i] = first_[slot].rows[i];
    }
  }

  /// Each column is loaded a slot ahead, since the compiler cannot move loads past stores.
  template <class Slots>
  BATCHEIG_DEVICE void pass_over_shared(Pass& pass, int panel, PanelColumn next, int order,
                                        const VectorEntries<T>* columns) const {
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      PanelColumn a = next;
      if (slot + 1 < Slots::count) next = load_panel<Slots>(panel, slot + 1, order);
      pass.update_and_multiply(a, columns[slot]);
      if (Slots::is_live(slot, order)) store_panel(panel, slot_position(slot), a);
    }
  }

  BATCHEIG_DEVICE void share_terms(int panel, const PanelColumn& sums) const {
    terms_of(panel)[hw::thread()] = scatter_sums<row_panel_height, lanes_per_row>(sums.rows);
  }

  SquareShared<T> shared_;
  int count_ = 0;
  PanelColumn first_[most_square_slots<T>];
};

}  // namespace batcheig::kernels
