// The tile of a large matrix product. Four warps, two by two, each hold 4 x 4 fragments of the tensor cores, so that
// a fragment read from shared memory serves four multiplications. The warps' fragments alternate, which keeps all four
// equally busy on a tile that the edge or the diagonal of the result cuts.
#pragma once

#include <type_traits>

#include "kernels/gemm/tile.cuh"
#include "kernels/group.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {

inline constexpr int gemm_min_blocks = 2;

/// A fragment has 16 x 8 real sums. A complex row takes two of its rows.
template <class T>
inline constexpr int fragment_rows = is_complex<T> ? 8 : 16;
inline constexpr int fragment_columns = 8;
inline constexpr int warp_fragments = 4;

template <class T>
inline constexpr int gemm_rows = 2 * warp_fragments* fragment_rows<T>;
inline constexpr int gemm_columns = 2 * warp_fragments * fragment_columns;

/// The tiles that cover the largest result of a group.
template <class T>
struct GemmGrid {
  int row_tiles;
  int column_tiles;

  GemmGrid(int rows, int columns)
      : row_tiles(ceil_div(rows, gemm_rows<T>)), column_tiles(ceil_div(columns, gemm_columns)) {}

  [[nodiscard]] BATCHEIG_HOST_DEVICE int tiles() const { return row_tiles * column_tiles; }

  struct Corner {
    int top;
    int left;
  };

  /// Tiles are numbered band by band, so that those that run together share their operands in the L2 cache.
  [[nodiscard]] BATCHEIG_DEVICE Corner corner(int index) const {
    const int first_row = index / (tuning::gemm_band_tiles * column_tiles) * tuning::gemm_band_tiles;
    const int height = lesser(tuning::gemm_band_tiles, row_tiles - first_row);
    const int in_band = index - first_row * column_tiles;
    return {(first_row + in_band % height) * gemm_rows<T>, in_band / height * gemm_columns};
  }
};

/// Two chunks of each factor, which is stored by columns.
template <class T, Product Form>
struct GemmBuffers {
  template <int Outer, Along Order>
  using Padded = Chunk<T, Outer, Order, chunk_depth, Order == Along::outer ? 32 / sizeof(T) : 4>;
  using Left = Padded<gemm_rows<T>, Form.conjugate_left ? Along::depth : Along::outer>;
  using Right = Padded<gemm_columns, Form.conjugate_right ? Along::outer : Along::depth>;

  T* left_chunks;
  T* right_chunks;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit GemmBuffers(Memory& memory)
      : left_chunks(memory.template take<T>(2 * Left::size)), right_chunks(memory.template take<T>(2 * Right::size)) {}

  [[nodiscard]] BATCHEIG_DEVICE Left left(int chunk) const { return {left_chunks + (chunk & 1) * Left::size}; }
  [[nodiscard]] BATCHEIG_DEVICE Right right(int chunk) const { return {right_chunks + (chunk & 1) * Right::size}; }
};

template <class T, Product Form>
LaunchShape gemm_launch(int tiles, int problems) {
  return {tiles, problems, tile_threads, bytes_of<GemmBuffers<T, Form>>()};
}

/// The entries of a result that are wanted.
enum class Part { whole, lower, upper };

// The shapes of a factor. What it does not store is not read, and counts as zero.

struct Dense {
  [[nodiscard]] BATCHEIG_DEVICE static bool stores(int /*row*/, int /*column*/) { return true; }
};

struct Trapezoid {
  int first_row;  ///< That of column 0.

  [[nodiscard]] BATCHEIG_DEVICE bool stores(int row, int column) const { return row >= first_row + column; }
};

/// Fetches the chunk at (outer, depth) of a factor, which has `outers` x `depths` entries from there on.
template <class T, int Outer, Along Order, int Padding, class Shape>
BATCHEIG_DEVICE void fetch_chunk(Chunk<T, Outer, Order, chunk_depth, Padding> chunk, View<T> factor, Shape shape,
                                 int outer, int outers, int depth, int depths) {
  constexpr bool by_rows = Order == Along::outer;
  const View<T> from = (by_rows ? factor : factor.transposed()).from(outer, depth);
  const auto stores = [&](int i, int k) {
    return by_rows ? shape.stores(outer + i, depth + k) : shape.stores(depth + k, outer + i);
  };
  if (outers >= Outer && depths >= chunk_depth && stores(0, chunk_depth - 1) && stores(Outer - 1, 0)) {
    chunk.fetch_aligned(from);
  } else {
    chunk.fetch(from, [&](int i, int k) { return i < outers && k < depths && stores(i, k); });
  }
}

/// Rows and columns count from the corner of the whole result, not of the tile.
template <class T, Part Wanted = Part::whole>
class GemmTile {
 public:
  /// Tile `index` of the grid, in a result of rows x columns. Its sums start at zero.
  BATCHEIG_DEVICE GemmTile(GemmGrid<T> grid, int index, int rows, int columns)
      : top_(grid.corner(index).top), left_(grid.corner(index).left), rows_(rows), columns_(columns) {}

  [[nodiscard]] BATCHEIG_DEVICE int top() const { return top_; }
  [[nodiscard]] BATCHEIG_DEVICE bool is_empty() const { return !wants_any(top_, left_, gemm_rows<T>, gemm_columns); }

  /// Starts the sums at read(row, column).
  template <class Read>
  BATCHEIG_DEVICE void load(Read read) {
    for_each([&](T& sum, int i, int j) { sum = wants(i, j) ? read(i, j) : T{}; });
  }

  template <class Read>
  BATCHEIG_DEVICE void subtract(Read read) {
    for_each([&](T& sum, int i, int j) { sum = sum - (wants(i, j) ? read(i, j) : T{}); });
  }

  /// Calls write(row, column, sum).
  template <class Write>
  BATCHEIG_DEVICE void for_each_sum(Write write) {
    for_each([&](T& sum, int i, int j) {
      if (wants(i, j)) write(i, j, sum);
    });
  }

  BATCHEIG_DEVICE void store(View<T> to) {
    for_each_sum([&](int i, int j, T sum) { to(i, j) = sum; });
  }

  /// Adds terms [begin, end) of the product of a and b, or of their adjoints where the form conjugates them. Both are
  /// stored by columns, which are aligned to 16 bytes, as is row `begin`.
  template <Product Form, class AShape = Dense, class BShape = Dense>
  BATCHEIG_DEVICE void multiply(View<T> a, View<T> b, int begin, int end, AShape a_shape = {}, BShape b_shape = {}) {
    const auto buffers = lay_out_shared<GemmBuffers<T, Form>>();
    const auto fetch = [&](int chunk) {
      const int start = begin + chunk * chunk_depth;
      fetch_chunk(buffers.left(chunk), a, a_shape, top_, rows_ - top_, start, end - start);
      fetch_chunk(buffers.right(chunk), b, b_shape, left_, columns_ - left_, start, end - start);
    };
    const int fragments = wanted_fragments();
    for_each_chunk(ceil_div(end - begin, chunk_depth), fetch, [&](int chunk) {
      if (fragments == every_fragment) {
        multiply_fragments<Form, chunk_depth>(buffers.left(chunk), buffers.right(chunk), every_fragment);
      } else {
        multiply_fragments<Form, 1>(buffers.left(chunk), buffers.right(chunk), fragments);
      }
    });
  }

 private:
  static constexpr int slices_per_fragment = fragment_rows<T> / 8;
  static constexpr int slices = warp_fragments * slices_per_fragment;
  static constexpr int lane_columns = 2 * warp_fragments;
  static constexpr int step_depth = is_complex<T> ? 4 : 8;
  static constexpr int every_fragment = (1 << warp_fragments * warp_fragments) - 1;

  // These four count from the corner of the tile.
  BATCHEIG_DEVICE static int fragment_top(int i) { return (2 * i + warp() % 2) * fragment_rows<T>; }
  BATCHEIG_DEVICE static int fragment_left(int j) { return (2 * j + warp() / 2) * fragment_columns; }
  BATCHEIG_DEVICE static int row(int slice) {
    return fragment_top(slice / slices_per_fragment) + slice % slices_per_fragment * 8 + lane() / 4;
  }
  BATCHEIG_DEVICE static int column(int c) { return fragment_left(c / 2) + lane() % 4 * 2 + c % 2; }

  [[nodiscard]] BATCHEIG_DEVICE bool wants_any(int i, int j, int height, int width) const {
    return i < rows_ && j < columns_ && (Wanted != Part::lower || i + height > j) &&
           (Wanted != Part::upper || j + width > i);
  }
  [[nodiscard]] BATCHEIG_DEVICE bool wants(int i, int j) const { return wants_any(i, j, 1, 1); }

  /// A bit for each of the warp's fragments.
  [[nodiscard]] BATCHEIG_DEVICE int wanted_fragments() const {
    int bits = 0;
    BATCHEIG_UNROLL
    for (int f = 0; f < warp_fragments * warp_fragments; ++f) {
      bits |= static_cast<int>(wants_any(top_ + fragment_top(f / warp_fragments),
                                         left_ + fragment_left(f % warp_fragments), fragment_rows<T>, fragment_columns))
              << f;
    }
    return hw::max_in_warp(bits);  // All lanes agree already, but now the compiler knows it.
  }

  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) {
    BATCHEIG_UNROLL
    for (int c = 0; c < lane_columns; ++c) {
      BATCHEIG_UNROLL
      for (int s = 0; s < slices; ++s) visit(sums_[s][c], top_ + row(s), left_ + column(c));
    }
  }

  template <Product Form, int Unrolled, class Left, class Right>
  BATCHEIG_DEVICE void multiply_fragments(Left left, Right right, int fragments) {
    if constexpr (std::is_same_v<Real<T>, double>) {
      multiply_in_double<Form, Unrolled>(left, right, fragments);
    } else {
      multiply_in_single<Form, Unrolled>(left, right, fragments);
    }
  }

  /// The tensor cores see each complex entry a of the left factor as the square (re a, -im a; im a, re a).
  template <Product Form, class Left>
  BATCHEIG_DEVICE static void read_left_fragment(Left left, int i, int depth, double (&a)[4]) {
    const int outer = fragment_top(i) + lane() / 4;
    if constexpr (is_complex<T>) {
      const T entry = left(outer, depth);
      a[0] = negated_if(Form.subtract, entry.re);
      a[1] = negated_if(Form.subtract != Form.conjugate_left, entry.im);
      a[2] = negated_if((Form.subtract != Form.conjugate_left) == Form.conjugate_right, entry.im);
      a[3] = negated_if(Form.subtract != Form.conjugate_right, entry.re);
    } else {
      BATCHEIG_UNROLL
      for (int e = 0; e < 4; ++e) a[e] = left(outer + e % 2 * 8, depth + e / 2 * 4);
    }
  }

  template <Product Form, class Right>
  BATCHEIG_DEVICE static void read_right_fragment(Right right, int j, int depth, double (&b)[2]) {
    const int outer = fragment_left(j) + lane() / 4;
    if constexpr (is_complex<T>) {
      const T entry = right(outer, depth);
      b[0] = entry.re;
      b[1] = entry.im;
    } else {
      b[0] = negated_if(Form.subtract, right(outer, depth));
      b[1] = negated_if(Form.subtract, right(outer, depth + 4));
    }
  }

  BATCHEIG_DEVICE void multiply_fragment(int i, int j, const double (&a)[4], const double (&b)[2]) {
    T* upper = sums_[i * slices_per_fragment] + 2 * j;
    if constexpr (is_complex<T>) {
      hw::mma_16x8x8(upper[0].re, upper[1].re, upper[0].im, upper[1].im, a, b);
    } else {
      T* lower = sums_[2 * i + 1] + 2 * j;
      hw::mma_16x8x8(upper[0], upper[1], lower[0], lower[1], a, b);
    }
  }

  template <Product Form, int Unrolled, class Left, class Right>
  BATCHEIG_DEVICE void multiply_in_double(Left left, Right right, int fragments) {
    BATCHEIG_UNROLL_BY(Unrolled)
    for (int start = 0; start < chunk_depth; start += step_depth) {
      double a[warp_fragments][4];
      double b[warp_fragments][2];
      BATCHEIG_UNROLL
      for (int f = 0; f < warp_fragments; ++f) {
        read_left_fragment<Form>(left, f, start + lane() % 4, a[f]);
        read_right_fragment<Form>(right, f, start + lane() % 4, b[f]);
      }
      BATCHEIG_UNROLL
      for (int f = 0; f < warp_fragments * warp_fragments; ++f) {
        const int i = f / warp_fragments;
        const int j = f % warp_fragments;
        if ((fragments >> f & 1) != 0) multiply_fragment(i, j, a[i], b[j]);
      }
    }
  }

  /// Single precision is bound by its instructions. These operands take more registers, but half as many additions.
  template <Product Form, int Unrolled, class Left, class Right>
  BATCHEIG_DEVICE void multiply_in_single(Left left, Right right, int fragments) {
    BATCHEIG_UNROLL_BY(Unrolled)
    for (int start = 0; start < chunk_depth; start += product_depth<T>) {
      const int depth = start + lane() % 4;
      LeftFactor<T> a[slices / 2];
      BATCHEIG_UNROLL
      for (int s = 0; s < slices; s += 2)
        a[s / 2].read([&](int half, int k) { return left(row(s + half), depth + k); });
      BATCHEIG_UNROLL
      for (int j = 0; j < warp_fragments; ++j) {
        const RightFactor<T> b(Form, [&](int k) { return right(fragment_left(j) + lane() / 4, depth + k); });
        BATCHEIG_UNROLL
        for (int s = 0; s < slices; s += 2) {
          if ((fragments & (bit_of(s, j) | bit_of(s + 1, j))) == 0) continue;
          T* upper = sums_[s] + 2 * j;
          T* lower = sums_[s + 1] + 2 * j;
          b.add_product(upper[0], upper[1], lower[0], lower[1], a[s / 2]);
        }
      }
    }
  }

  BATCHEIG_DEVICE static int bit_of(int slice, int j) {
    return 1 << (slice / slices_per_fragment * warp_fragments + j);
  }

  int top_;
  int left_;
  int rows_;
  int columns_;
  T sums_[slices][lane_columns]{};
};

}  // namespace batcheig::kernels
