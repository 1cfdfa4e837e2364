// hetrd of a matrix whose whole square lies in the shared memory of a block group, for the least time a column.
//
// The rows are dealt out in turn, so a block finishes its entries of A x alone, and a column costs one exchange. A
// thread keeps the same columns, and its entries of the vectors in registers. Rounding lets the two triangles drift
// apart, by no more than the error of the updates themselves.
#pragma once

#include "kernels/hetrd/block_group.cuh"
#include "kernels/hetrd/exchange.cuh"
#include "kernels/hetrd/resident_vectors.cuh"

namespace batcheig::kernels {

/// A warp passes over this many rows at once.
inline constexpr int square_batch_rows = 4;

/// No GPU has the shared memory for a larger square.
template <class T>
inline constexpr int largest_square = sizeof(T) == 16  ? 1280
                                      : sizeof(T) == 8 ? 2048
                                                       : 2816;

template <class T>
struct SquareShared {
  ResidentScalars<T> scalars;
  T* v;  ///< For the block's rows, as is p.
  T* p;
  T* terms;  ///< Of A x: one from each thread for each batch of rows.
  int ld;
  T* entries;  ///< By rows.

  template <class Memory>
  BATCHEIG_HOST_DEVICE SquareShared(Memory& memory, int order, int rows)
      : scalars(memory),
        v(memory.template take<T>(round_up(rows, square_batch_rows))),
        p(memory.template take<T>(round_up(rows, square_batch_rows))),
        terms(memory.template take<T>(ceil_div(rows, square_batch_rows) * resident_threads)),
        ld(round_up(order, warp_size)),
        entries(memory.template take<T>(rows * ld)) {}
};

template <class T>
class ResidentSquare {
 public:
  /// For the trailing matrix of this order. The block group's arrivals must be zero.
  BATCHEIG_DEVICE ResidentSquare(ProblemDescriptor<T>& problem, int order)
      : first_order_(order),
        block_group_(&problem.arrivals),
        exchange_(scratch_of<Exchange<T>>(problem)),
        shared_(lay_out_shared<SquareShared<T>>(order, ceil_div(order, BlockGroup::size()))),
        steps_(problem, shared_.scalars) {}

  BATCHEIG_DEVICE void reduce() {
    load();
    block_group_.sync();
    reduce_from<most_slots>(first_order_);
  }

 private:
  static constexpr int most_slots = ceil_div(largest_square<T>, resident_threads);
  static constexpr int batch_rows = square_batch_rows;
  static constexpr int lanes_per_row = warp_size / batch_rows;
  enum Vector : int { product, top_column };

  /// A thread has one column in each of its slots. The code for each count of them is apart, since branches would cost
  /// more than the work.
  template <int Slots>
  BATCHEIG_DEVICE void reduce_from(int order) {
    constexpr int fewer = Slots <= 5 ? Slots - 1 : Slots * 3 / 4;
    for (; order > fewer * resident_threads && has_work(order); --order) step<Slots>(order);
    if constexpr (fewer > 0) reduce_from<fewer>(order);
  }

  template <int Slots>
  BATCHEIG_DEVICE void step(int order) {
    T received[Slots][2];
    exchange_.template receive<resident_threads>(order, order, received);
    const Real<T> shift = steps_.find_shift(share_v_and_p(order, received));
    steps_.template form_q_and_x<Slots>(own_, order, shift);
    if (rows_ > 0 && position_of(rows_ - 1) == order - 1) --rows_;
    update_and_multiply<Slots>(order - 1);
    if (order < first_order_) record_v(order);
    hw::sync_block();
    send(order - 1);
    steps_.form_reflector(order);
  }

  BATCHEIG_DEVICE static int column_of(int slot) { return slot * resident_threads + hw::thread(); }
  BATCHEIG_DEVICE static int position_of(int row) { return row * BlockGroup::size() + BlockGroup::rank(); }

  /// A block must not read in a round after which it sends nothing, since nobody would wait for it. The first stays.
  BATCHEIG_DEVICE static bool has_work(int order) {
    return position_of(0) < (BlockGroup::rank() == 0 ? order : order - 1);
  }

  [[nodiscard]] BATCHEIG_DEVICE T& entry(int row, int column) const {
    return shared_.entries[row * shared_.ld + column];
  }

  /// From the workspace's triangle.
  [[nodiscard]] BATCHEIG_DEVICE T initial(int row, int column) const {
    const T stored = steps_.stored(lesser(row, column), greater(row, column));
    return row < column ? stored : row > column ? conj(stored) : from_real<T>(real(stored));
  }

  BATCHEIG_DEVICE void load() {
    while (position_of(rows_) < first_order_) ++rows_;
    for (int column = hw::thread(); column < first_order_; column += resident_threads) {
      BATCHEIG_UNROLL_BY(4)
      for (int row = 0; row < rows_; ++row) entry(row, column) = initial(position_of(row), column);
    }
    for (int row = hw::thread(); row < rows_; row += resident_threads) {
      exchange_.start(first_order_, product, position_of(row), T{});
      exchange_.start(first_order_, top_column, position_of(row), initial(position_of(row), first_order_ - 1));
    }
    BATCHEIG_UNROLL
    for (int slot = 0; slot < most_slots; ++slot) {
      const int row = column_of(slot) / BlockGroup::size();
      own_row_[slot] = row < rows_ && position_of(row) == column_of(slot) ? row : -1;
    }
  }

  /// Returns the thread's term of v^H A v.
  template <int Slots>
  BATCHEIG_DEVICE Real<T> share_v_and_p(int order, const T (&received)[Slots][2]) {
    Real<T> form_term = 0;
    BATCHEIG_UNROLL
    for (int slot = 0; slot < Slots; ++slot) {
      VectorEntries<T>& own = own_[slot];
      form_term +=
          steps_.form_v_and_p(own, column_of(slot), order, received[slot][product], received[slot][top_column]);
      if (own_row_[slot] < 0) continue;
      shared_.v[own_row_[slot]] = own.v;
      shared_.p[own_row_[slot]] = own.p;
    }
    return form_term;
  }

  /// By the last warp, which has the least to do.
  BATCHEIG_DEVICE void record_v(int order) const {
    BATCHEIG_UNROLL_BY(1)
    for (int row = resident_threads - 1 - hw::thread(); row < rows_; row += resident_threads) {
      steps_.stored(position_of(row), order) = shared_.v[row];
    }
  }

  template <int Slots>
  BATCHEIG_DEVICE void update_and_multiply(int order) const {
    if (warp() * warp_size >= order) return;
    BATCHEIG_UNROLL_BY(1)
    for (int first = 0; first < rows_; first += batch_rows) {
      terms_of(first)[hw::thread()] = update_and_multiply_batch<Slots>(first, order);
    }
  }

  /// Returns a term of one row's entry of A x. All loads come first, as the compiler cannot move them past stores.
  template <int Slots>
  [[nodiscard]] BATCHEIG_DEVICE T update_and_multiply_batch(int first, int order) const {
    const auto for_each_entry = [&](auto visit) {
      BATCHEIG_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        const bool has_column = column_of(slot) < order;
        BATCHEIG_UNROLL
        for (int i = 0; i < batch_rows; ++i) visit(i, slot, has_column && first + i < rows_);
      }
    };
    T v[batch_rows];
    T p[batch_rows];
    BATCHEIG_UNROLL
    for (int i = 0; i < batch_rows; ++i) {
      v[i] = shared_.v[first + i];
      p[i] = shared_.p[first + i];
    }
    T a[batch_rows][Slots];
    T sums[batch_rows] = {};
    for_each_entry([&](int i, int slot, bool live) { a[i][slot] = live ? entry(first + i, column_of(slot)) : T{}; });
    for_each_entry([&](int i, int slot, bool live) {
      subtract_product(a[i][slot], v[i], conj(own_[slot].q));
      subtract_product(a[i][slot], p[i], conj(own_[slot].v));
      add_product(sums[i], a[i][slot], own_[slot].x);
      if (live) entry(first + i, column_of(slot)) = a[i][slot];
    });
    return scatter_sums<batch_rows, lanes_per_row>(sums);
  }

  [[nodiscard]] BATCHEIG_DEVICE T* terms_of(int first_row) const {
    return shared_.terms + first_row * (resident_threads / batch_rows);
  }

  /// A warp adds up the terms of a batch of rows. Of each row's lanes, one sends the sum and one the top column.
  BATCHEIG_DEVICE void send(int order) const {
    BATCHEIG_UNROLL_BY(1)
    for (int first = warp() * batch_rows; first < rows_; first += resident_warps * batch_rows) {
      const int row = first + lane() / lanes_per_row;
      const int vector = lane() % lanes_per_row;
      T terms[resident_warps];
      BATCHEIG_UNROLL
      for (int w = 0; w < resident_warps; ++w) {
        terms[w] = w * warp_size < order ? terms_of(first)[w * warp_size + lane()] : T{};
      }
      const T on_top_column = row < rows_ ? entry(row, order - 1) : T{};
      const T sum = sum_over_lanes<lanes_per_row>(sum_of_slots<resident_warps>(terms));
      if (row < rows_ && vector <= top_column) {
        exchange_.send(order, vector, position_of(row), vector == product ? sum : on_top_column);
      }
    }
  }

  int first_order_;
  BlockGroup block_group_;
  Exchange<T> exchange_;
  SquareShared<T> shared_;
  ResidentSteps<T> steps_;
  int rows_ = 0;  ///< The block's rows that are left.
  VectorEntries<T> own_[most_slots] = {};
  int own_row_[most_slots];  ///< The block's row at the slot's position, or -1.
};

}  // namespace batcheig::kernels
