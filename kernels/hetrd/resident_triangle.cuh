// hetrd of a matrix whose triangle fills the registers and the shared memory of one block or two, for batches.
//
// A lane has one row in each tile of 32 x 32, and the columns are dealt out to the warps in turn. The columns that
// are reduced first lie in shared memory.
#pragma once

#include "kernels/hetrd/block_group.cuh"
#include "kernels/hetrd/exchange.cuh"
#include "kernels/hetrd/resident_steps.cuh"

namespace batcheig::kernels {

template <class T>
struct TriangleLayout {
  static constexpr int blocks = sizeof(T) == 16 ? 2 : 1;
  static constexpr int tiles = resident_warps;  ///< Along a side, so that each thread has one position.
  static constexpr int order = tiles * warp_size;
  static constexpr int tiles_in_registers = 5;  ///< Along a side too. They take about half of a thread's.
  static constexpr int warp_columns = warp_size / (blocks * resident_warps);  ///< Of each tile.

  ResidentScalars<T> scalars;
  T* v;
  T* p;
  T* x;
  T* top_column;
  T* row_terms;     ///< Of A x: a vector from each warp, for its columns,
  T* column_terms;  ///< and one for their mirror images.
  T* entries;       ///< Each thread's first one, then each thread's second, and so on.

  template <class Memory>
  BATCHEIG_HOST_DEVICE TriangleLayout(Memory& memory, int first_order)
      : scalars(memory),
        v(memory.template take<T>(order)),
        p(memory.template take<T>(order)),
        x(memory.template take<T>(order)),
        top_column(memory.template take<T>(order)),
        row_terms(memory.template take<T>(resident_warps * order)),
        column_terms(memory.template take<T>(order)),
        entries(memory.template take<T>(tiles_in_shared(first_order) * warp_columns * resident_threads)) {}

  BATCHEIG_HOST_DEVICE static int tiles_in_shared(int first_order) {
    return greater(triangular(ceil_div(first_order, warp_size)) - triangular(tiles_in_registers), 0);
  }
};

template <class T>
class ResidentTriangle {
 public:
  /// For the trailing matrix of this order. The block group's arrivals must be zero.
  BATCHEIG_DEVICE ResidentTriangle(ProblemDescriptor<T>& problem, int order)
      : first_order_(order),
        block_group_(&problem.arrivals),
        exchange_(scratch_of<Exchange<T>>(problem)),
        shared_(lay_out_shared<Layout>(order)),
        steps_(problem, shared_.scalars) {}

  /// Leaves the trailing matrix of `last_order` in the workspace.
  BATCHEIG_DEVICE void reduce(int last_order) {
    Products known = load();
    block_group_.sync();
    for (int order = first_order_;; --order) {
      const UpdateScalars<T> scalars = steps_.sum_form(share_v_and_p(order, known));
      steps_.share_norm_term(steps_.form_q_and_x(own_, order - 1 - hw::thread(), scalars));
      shared_.x[hw::thread()] = own_.x;
      update(order, scalars.shift);
      if (order == last_order) break;
      share_column(order - 2);
      hw::sync_block();
      multiply(order - 1);
      hw::sync_block();
      known = sum_terms(order - 1);
      if constexpr (blocks > 1) send(order - 1, known);
      steps_.form_reflector(order);
      if constexpr (blocks > 1) known = receive(order - 1);
    }
    store(last_order);
  }

 private:
  using Layout = TriangleLayout<T>;
  static constexpr int blocks = Layout::blocks;
  static constexpr int tiles = Layout::tiles;
  static constexpr int warp_columns = Layout::warp_columns;
  static constexpr int tiles_in_registers = Layout::tiles_in_registers;
  static constexpr int lasting_tiles = 4;  ///< Along a side. The reduction ends before it has left any of them.
  static constexpr int top_column_vector = blocks;  ///< In the exchange, after each block's part of A x.

  /// A thread's entries of A x and A e_top.
  struct Products {
    T with_x;
    T with_top;
  };

  BATCHEIG_DEVICE static int rank() { return blocks > 1 ? BlockGroup::rank() : 0; }
  BATCHEIG_DEVICE static bool owns(int column) { return column % blocks == rank(); }
  BATCHEIG_DEVICE static int row_of(int i) { return i * warp_size + lane(); }
  BATCHEIG_DEVICE static int column_of(int j, int k) {
    return j * warp_size + (k * resident_warps + warp()) * blocks + rank();
  }
  BATCHEIG_DEVICE static bool is_live(int j, int order) { return j < lasting_tiles || j * warp_size < order; }

  /// In tile (i, j), i <= j, and in the warp's column k of it. Entries with row > column are finite and meaningless.
  BATCHEIG_DEVICE T& entry(int i, int j, int k) {
    const int tile = triangular(j) + i;
    if (j < tiles_in_registers) return registers_[tile][k];
    return shared_
        .entries[((tile - triangular(tiles_in_registers)) * warp_columns + k) * resident_threads + hw::thread()];
  }

  /// Calls visit(j) for each live column of tiles, from the tallest down.
  template <int Tiles = tiles, class Visit>
  BATCHEIG_DEVICE static void for_each_tile_column(int order, Visit visit) {
    BATCHEIG_UNROLL
    for (int j = Tiles - 1; j >= 0; --j) {
      if (is_live(j, order)) visit(j);
    }
  }

  /// Calls visit(entry, row, column).
  template <int Tiles, class Visit>
  BATCHEIG_DEVICE void for_each_entry(int order, Visit visit) {
    for_each_tile_column<Tiles>(order, [&](int j) {
      BATCHEIG_UNROLL
      for (int k = 0; k < warp_columns; ++k) {
        BATCHEIG_UNROLL
        for (int i = 0; i <= j; ++i) visit(entry(i, j, k), row_of(i), column_of(j, k));
      }
    });
  }

  BATCHEIG_DEVICE Products load() {
    const int position = hw::thread();
    for_each_entry<tiles>(first_order_, [&](T& a, int row, int column) {
      a = row <= column && column < first_order_ ? steps_.stored(row, column) : T{};
    });
    if (blocks > 1 && rank() == 0 && position < first_order_) {
      for (int vector = 0; vector <= top_column_vector; ++vector) exchange_.start(first_order_, vector, position, T{});
    }
    return {T{}, position < first_order_ ? steps_.stored(position, first_order_ - 1) : T{}};
  }

  BATCHEIG_DEVICE void store(int order) {
    for_each_entry<lasting_tiles>(order, [&](const T& a, int row, int column) {
      if (row <= column && column < order) steps_.stored(row, column) = a;
    });
  }

  /// Returns the thread's term of v^H A v.
  BATCHEIG_DEVICE Real<T> share_v_and_p(int order, const Products& known) {
    const int position = hw::thread();
    const Real<T> form_term = steps_.form_v_and_p(own_, order - 1 - position, known.with_x, known.with_top);
    shared_.v[position] = own_.v;
    shared_.p[position] = own_.p;
    if (order < first_order_ && position < order - 1 && warp() % blocks == rank())
      steps_.stored(position, order) = own_.v;
    return form_term;
  }

  /// From the shortest column of tiles up, so that the loads for each row hide behind the work before it.
  BATCHEIG_DEVICE void update(int order, Real<T> shift) {
    T v[tiles];
    T p[tiles];
    BATCHEIG_UNROLL
    for (int j = 0; j < tiles; ++j) {
      if (!is_live(j, order)) break;
      v[j] = shared_.v[row_of(j)];
      p[j] = shared_.p[row_of(j)];
      BATCHEIG_UNROLL
      for (int k = 0; k < warp_columns; ++k) {
        const T v_column = shared_.v[column_of(j, k)];
        const T q_column = shared_.p[column_of(j, k)] - v_column * shift;
        BATCHEIG_UNROLL
        for (int i = 0; i <= j; ++i) {
          T a = entry(i, j, k);
          subtract_product(a, v[i], conj(q_column));
          subtract_product(a, p[i], conj(v_column));
          entry(i, j, k) = a;
        }
      }
    }
  }

  /// Writes the terms of A x, and the top column. With S the triangle and its diagonal halved, A = S + S^H.
  BATCHEIG_DEVICE void multiply(int order) {
    T x[tiles];
    T row_sums[tiles] = {};
    T tile_column_sums[tiles] = {};
    BATCHEIG_UNROLL
    for (int i = 0; i < tiles; ++i) x[i] = shared_.x[row_of(i)];
    for_each_tile_column(order, [&](int j) {
      T column_sums[warp_columns] = {};
      BATCHEIG_UNROLL
      for (int k = 0; k < warp_columns; ++k) {
        const T x_column = shared_.x[column_of(j, k)];
        const int above = column_of(0, k) - lane();
        const Real<T> diagonal_weight = above == 0 ? Real<T>(0.5) : Real<T>(above > 0);
        BATCHEIG_UNROLL
        for (int i = 0; i <= j; ++i) {
          const T a = i == j ? entry(i, j, k) * diagonal_weight : entry(i, j, k);
          add_product(row_sums[i], a, x_column);
          add_product(column_sums[k], conj(a), x[i]);
        }
      }
      shared_.row_terms[warp() * Layout::order + row_of(j)] = row_sums[j];
      tile_column_sums[j] = scatter_sums<warp_columns, 1>(column_sums);
    });
    constexpr int lanes = tiles * warp_columns;
    const T sum = sum_over_lanes<warp_size / lanes, lanes>(scatter_sums<tiles, warp_columns>(tile_column_sums));
    if (lane() < lanes) shared_.column_terms[column_of(lane() / warp_columns, lane() % warp_columns)] = sum;
  }

  BATCHEIG_DEVICE void share_column(int column) {
    if (column % (blocks * resident_warps) != column_of(0, 0)) return;
    constexpr int first = (lasting_tiles - 1) * warp_columns;
    static_switch<first, tiles * warp_columns>(column / (blocks * resident_warps), [&](auto index) {
      constexpr int j = decltype(index)::value / warp_columns;
      BATCHEIG_UNROLL
      for (int i = 0; i <= j; ++i) shared_.top_column[row_of(i)] = entry(i, j, decltype(index)::value % warp_columns);
    });
  }

  /// The block's part of them.
  [[nodiscard]] BATCHEIG_DEVICE Products sum_terms(int order) const {
    const int position = hw::thread();
    if (position >= order) return {};
    T terms[resident_warps];
    BATCHEIG_UNROLL
    for (int w = 0; w < resident_warps; ++w) terms[w] = shared_.row_terms[w * Layout::order + position];
    const T mirrored = owns(position) ? shared_.column_terms[position] : T{};
    const T on_top_column = owns(order - 1) ? shared_.top_column[position] : T{};
    return {sum_of_slots<resident_warps>(terms) + mirrored,
            position == order - 1 ? from_real<T>(real(on_top_column)) : on_top_column};
  }

  BATCHEIG_DEVICE void send(int order, const Products& own) const {
    if (hw::thread() >= order) return;
    exchange_.send(order, rank(), hw::thread(), own.with_x);
    if (owns(order - 1)) exchange_.send(order, top_column_vector, hw::thread(), own.with_top);
  }

  /// A block reads back its own part too, so that both add the same bits.
  [[nodiscard]] BATCHEIG_DEVICE Products receive(int order) const {
    T received[1][blocks + 1];
    exchange_.template receive<resident_threads>(order, order, received);
    return {received[0][0] + received[0][1], received[0][top_column_vector]};
  }

  int first_order_;
  BlockGroup block_group_;
  Exchange<T> exchange_;
  Layout shared_;
  ResidentSteps<T> steps_;
  VectorEntries<T> own_{};
  T registers_[triangular(tiles_in_registers)][warp_columns];
};

}  // namespace batcheig::kernels
