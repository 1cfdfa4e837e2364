// hetrd of a matrix whose whole square is spread over a block group, for the least time a column.
//
// A block has whole rows, so it finishes its entries of A x alone, and a column costs one exchange. Rounding lets the
// two triangles drift apart, by no more than the error of the updates themselves.
#pragma once

#include "kernels/hetrd/exchange.cuh"
#include "kernels/hetrd/row_panels.cuh"

namespace batcheig::kernels {

template <class T>
class ResidentSquare {
 public:
  /// For the trailing matrix of this order. The block group's arrivals must be zero.
  BATCHEIG_DEVICE ResidentSquare(ProblemDescriptor<T>& problem, int order)
      : first_order_(order),
        block_group_(&problem.arrivals),
        exchange_(scratch_of<Exchange<T>>(problem)),
        shared_(lay_out_shared<SquareShared<T>>(order, row_panels_per_block(order, BlockGroup::size()))),
        steps_(problem, shared_.scalars),
        panels_(shared_) {}

  BATCHEIG_DEVICE void reduce() {
    panels_.load(first_order_, [&](int row, int column) { return initial(row, column); });
    start_exchange();
    find_own_rows();
    block_group_.sync();
    reduce_from<SlotRange<T, most_slots>>(first_order_);
  }

 private:
  static constexpr int most_slots = most_square_slots<T>;

  // The vectors of the exchange.
  static constexpr int product = 0;
  static constexpr int top_column = 1;
  static constexpr int vectors = 2;

  /// A block must not read in a round after which it sends nothing, since nobody would wait for it. The first stays.
  BATCHEIG_DEVICE static bool has_work(int order) {
    return panel_position(0, 0) < (BlockGroup::rank() == 0 ? order : order - 1);
  }

  template <class Slots>
  BATCHEIG_DEVICE void reduce_from(int order) {
    for (; order > Slots::filled * resident_threads && has_work(order); --order) step<Slots>(order);
    if constexpr (Slots::filled > 0) reduce_from<SlotRange<T, Slots::filled>>(order);
  }

  template <class Slots>
  BATCHEIG_DEVICE void step(int order) {
    T received[Slots::count][vectors];
    exchange_.template receive<resident_threads>(order, order, received);
    const UpdateScalars<T> scalars = steps_.sum_form(share_v_and_p<Slots>(order, received));
    const auto first_pass = panels_.start_pass(0);  // Its loads are under way during the next line.
    form_q_and_x<Slots>(order, scalars);
    panels_.template update_and_multiply<Slots>(order - 1, first_pass, columns_);
    hw::sync_block();
    send(order - 1);
    if (order < first_order_) record_v(order);
    steps_.form_reflector(order);
  }

  /// From the workspace's triangle, and zero beyond the order.
  [[nodiscard]] BATCHEIG_DEVICE T initial(int row, int column) const {
    const int last = greater(row, column);
    T entry = last < first_order_ ? steps_.stored(lesser(row, column), last) : T{};
    if constexpr (is_complex<T>) entry.im *= static_cast<Real<T>>(int{row < column} - int{row > column});
    return entry;
  }

  /// Calls visit(row, position) for the block's rows from `first` on, `step` apart.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_row(int first, int step, Visit visit) const {
    BATCHEIG_UNROLL_BY(1)
    for (int row = first; row < panels_.count() * row_panel_height; row += step) {
      visit(row, panel_position(row / row_panel_height, row % row_panel_height));
    }
  }

  BATCHEIG_DEVICE void start_exchange() const {
    for_each_row(hw::thread(), resident_threads, [&](int, int position) {
      exchange_.start(first_order_, product, position, T{});
      exchange_.start(first_order_, top_column, position, initial(position, first_order_ - 1));
    });
  }

  BATCHEIG_DEVICE void find_own_rows() {
    BATCHEIG_UNROLL
    for (int slot = 0; slot < most_slots; ++slot) {
      const int position = slot_position(slot);
      const int panel = position / row_panel_height / BlockGroup::size();
      const int row = position % row_panel_height;
      const bool is_own = panel < panels_.count() && panel_position(panel, row) == position;
      own_row_[slot] = is_own ? panel * row_panel_height + row : -1;
    }
  }

  /// Returns the thread's term of v^H A v.
  template <class Slots>
  BATCHEIG_DEVICE Real<T> share_v_and_p(int order, const T (&received)[Slots::count][vectors]) {
    Real<T> terms[Slots::count];
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      VectorEntries<T>& own = columns_[slot];
      terms[slot] =
          steps_.form_v_and_p(own, Slots::depth(slot, order), received[slot][product], received[slot][top_column]);
      if (own_row_[slot] < 0) continue;
      shared_.v[own_row_[slot]] = own.v;
      shared_.p[own_row_[slot]] = own.p;
    }
    return sum_of_slots<Slots::count>(terms);
  }

  template <class Slots>
  BATCHEIG_DEVICE void form_q_and_x(int order, const UpdateScalars<T>& scalars) {
    Real<T> terms[Slots::count];
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots::count; ++slot) {
      terms[slot] = steps_.form_q_and_x(columns_[slot], Slots::depth(slot, order), scalars);
    }
    steps_.share_norm_term(sum_of_slots<Slots::count>(terms));
  }

  /// A warp sends a row panel. Of each row's lanes, one takes the product and one the top column.
  BATCHEIG_DEVICE void send(int order) const {
    const int row = lane() / RowPanels<T>::lanes_per_row;
    const int vector = lane() % RowPanels<T>::lanes_per_row;
    BATCHEIG_UNROLL_BY(1)
    for (int panel = warp(); panel < panels_.count(); panel += resident_warps) {
      const T on_top_column = panels_.on_top_column(panel, row, order);
      const T sum = panels_.product(panel);
      const T value = vector == product ? sum : on_top_column;
      if (vector < vectors) exchange_.send(order, vector, panel_position(panel, row), value);
    }
  }

  /// By the last warp but one, which seldom has a row panel to send.
  BATCHEIG_DEVICE void record_v(int order) const {
    if (warp() != resident_warps - 2) return;
    for_each_row(lane(), warp_size, [&](int row, int position) {
      if (position < order - 1) steps_.stored(position, order) = shared_.v[row];
    });
  }

  int first_order_;
  BlockGroup block_group_;
  Exchange<T> exchange_;
  SquareShared<T> shared_;
  ResidentSteps<T> steps_;
  RowPanels<T> panels_;
  VectorEntries<T> columns_[most_slots] = {};
  int own_row_[most_slots];  ///< The block's row at the slot's position, or -1.
};

}  // namespace batcheig::kernels
