// The small tile of a matrix product, for kernels that also solve with it: 64 rows, with four warps side by side.
// Operands pass through shared memory in chunks of depth 16, one arriving while the last is multiplied.
#pragma once

#include "kernels/common/workspace.cuh"
#include "kernels/gemm/fragment_factors.cuh"

namespace batcheig::kernels {

inline constexpr int tile_threads = 128;
inline constexpr int tile_rows = 64;
inline constexpr int chunk_depth = 16;
inline constexpr int chunks_per_tile = tile_rows / chunk_depth;
inline constexpr int tile_min_blocks = 3;

/// The usual width. Real tiles are twice as wide, which gives them the same bytes and registers as complex ones.
template <class T>
inline constexpr int tile_columns = is_complex<T> ? 32 : 64;

/// A tile in registers, spread over the lanes as the tensor cores want it.
template <class T, int Columns = tile_columns<T>>
struct Tile {
  static constexpr int slices = tile_rows / 8;
  static constexpr int warp_columns = Columns / (tile_threads / warp_size);
  static constexpr int lane_columns = warp_columns / 4;

  T entry[slices][lane_columns];

  BATCHEIG_DEVICE static int row(int slice) { return slice * 8 + lane() / 4; }
  BATCHEIG_DEVICE static int column(int c) {
    return warp() * warp_columns + (is_complex<T> ? c * 4 + lane() % 4 : c / 2 * 8 + lane() % 4 * 2 + c % 2);
  }

  /// Calls visit(entry, row, column).
  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) {
    BATCHEIG_UNROLL
    for (int c = 0; c < lane_columns; ++c) {
      BATCHEIG_UNROLL
      for (int s = 0; s < slices; ++s) visit(entry[s][c], row(s), column(c));
    }
  }

  /// Entries outside rows x columns become zero.
  BATCHEIG_DEVICE void load(View<T> from, int rows, int columns) {
    for_each([&](T& x, int i, int j) { x = i < rows && j < columns ? from(i, j) : T{}; });
  }

  BATCHEIG_DEVICE void store(View<T> to, int rows, int columns) {
    for_each([&](T& x, int i, int j) {
      if (i < rows && j < columns) to(i, j) = x;
    });
  }

  BATCHEIG_DEVICE void conjugate() {
    for_each([](T& x, int, int) { x = conj(x); });
  }
};

/// An operand is indexed (outer, depth): outer is a row of the left factor, or a column of the right one. This names
/// the index that is contiguous in global memory. The shared copy keeps that order.
enum class Along { outer, depth };

/// What lets a warp read a fragment of RealFactors without bank conflicts.
template <class T, Along Order>
inline constexpr int chunk_padding = Order == Along::outer ? 32 / sizeof(Real<T>)
                                     : is_complex<T>       ? 2
                                                           : 4;

/// A chunk in shared memory.
template <class T, int Outer, Along Order, int Depth, int Padding = chunk_padding<T, Order>>
struct Chunk {
  static constexpr int outer_step = Order == Along::outer ? 1 : Depth + Padding;
  static constexpr int depth_step = Order == Along::depth ? 1 : Outer + Padding;
  static constexpr int size = Order == Along::outer ? Depth * depth_step : Outer * outer_step;

  T* data;

  BATCHEIG_DEVICE T& operator()(int outer, int depth) const { return data[outer * outer_step + depth * depth_step]; }

  /// Starts to copy from(outer, depth) where wanted(outer, depth), and zero elsewhere.
  template <class Wanted>
  BATCHEIG_DEVICE void fetch(View<T> from, Wanted wanted) const {
    constexpr int run = Order == Along::outer ? Outer : chunk_depth;
    constexpr int runs_at_once = tile_threads / run;
    const int within = static_cast<int>(static_cast<unsigned>(hw::thread()) % run);
    const int first_run = static_cast<int>(static_cast<unsigned>(hw::thread()) / run);
    int outer = Order == Along::outer ? within : first_run;
    int depth = Order == Along::outer ? first_run : within;
    const T* source = from.address(outer, depth);
    const int source_step = runs_at_once * (Order == Along::outer ? from.column_step : from.row_step);
    BATCHEIG_UNROLL
    for (int copy = 0; copy < Outer * chunk_depth / tile_threads; ++copy) {
      hw::copy_async(&(*this)(outer, depth), source, wanted(outer, depth));
      (Order == Along::outer ? depth : outer) += runs_at_once;
      source += source_step;
    }
  }

  BATCHEIG_DEVICE void fetch(View<T> from, int outers, int depths) const {
    fetch(from, [=](int outer, int depth) { return outer < outers && depth < depths; });
  }

  /// Starts to copy a whole chunk, 16 bytes at a time. Its runs must be so aligned.
  BATCHEIG_DEVICE void fetch_aligned(View<T> from) const {
    constexpr int per_pack = 16 / sizeof(T);
    constexpr int packs = (Order == Along::outer ? Outer : chunk_depth) / per_pack;
    constexpr int runs = Order == Along::outer ? chunk_depth : Outer;
    constexpr int run_step = Order == Along::outer ? depth_step : outer_step;
    const int source_step = Order == Along::outer ? from.column_step : from.row_step;
    const int within = static_cast<int>(static_cast<unsigned>(hw::thread()) % packs) * per_pack;
    const int first_run = static_cast<int>(static_cast<unsigned>(hw::thread()) / packs);
    T* target = data + (first_run * run_step + within);
    const T* source = from.data + (first_run * source_step + within);
    BATCHEIG_UNROLL
    for (int run = 0; run < runs; run += tile_threads / packs) {
      hw::copy_async(reinterpret_cast<Pack<T>*>(target + run * run_step), reinterpret_cast<const Pack<T>*>(source),
                     true);
      source += tile_threads / packs * source_step;
    }
  }
};

/// Two chunks of the left factor and four of the right, which can so hold a whole tile.
template <class T, int Columns = tile_columns<T>>
struct TileBuffers {
  template <Along Order>
  using Left = Chunk<T, tile_rows, Order, chunk_depth>;
  template <Along Order>
  using Right = Chunk<T, Columns, Order, tile_rows>;
  static constexpr int left_size = greater(Left<Along::outer>::size, Left<Along::depth>::size);
  static constexpr int right_size = greater(Right<Along::outer>::size, Right<Along::depth>::size);

  T* left_chunks;
  T* right_chunks;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit TileBuffers(Memory& memory)
      : left_chunks(memory.template take<T>(2 * left_size)), right_chunks(memory.template take<T>(right_size)) {}

  template <Along Order>
  [[nodiscard]] BATCHEIG_DEVICE Left<Order> left(int chunk) const {
    return {left_chunks + (chunk & 1) * left_size};
  }

  template <Along Order>
  [[nodiscard]] BATCHEIG_DEVICE Right<Order> right(int chunk) const {
    return {right_chunks + (chunk & (chunks_per_tile - 1)) * chunk_depth * Right<Order>::depth_step};
  }
};

template <class T, int Columns = tile_columns<T>>
LaunchShape tile_launch(int tiles, int problems) {
  return {tiles, problems, tile_threads, bytes_of<TileBuffers<T, Columns>>()};
}

/// Runs use(c) for each chunk c while fetch(c + 1) is under way. Whatever the block wrote before is visible to fetch.
template <class Fetch, class Use>
BATCHEIG_DEVICE void for_each_chunk(int chunks, Fetch fetch, Use use) {
  BATCHEIG_UNROLL_BY(1)
  for (int chunk = -1; chunk < chunks; ++chunk) {
    hw::await_copies();
    hw::sync_block();
    if (chunk + 1 < chunks) fetch(chunk + 1);
    if (chunk >= 0) use(chunk);
  }
}

/// The tensor cores see a complex product as a real one of twice the depth and width: the left factor as it lies in
/// memory, and each entry b of the right one as the square (re b, im b; -im b, re b). This is a lane's part in it.
template <Product Form, class T, class Left, class Right>
class RealFactors {
 public:
  using R = Real<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;

  BATCHEIG_DEVICE RealFactors(Left left, Right right, int first_column) {
    const int depth = lane() % 4;
    const int outer = lane() / 4;
    const int left_part = depth % parts;
    const int right_part = (depth + outer) % parts;
    left_ = reinterpret_cast<const R*>(&left(outer, depth / parts)) + left_part;
    right_ = reinterpret_cast<const R*>(&right(first_column + outer / parts, depth / parts)) + right_part;
    const int sign_changes =
        Form.subtract + left_part * (right_part + Form.conjugate_left) + right_part * Form.conjugate_right;
    negates_ = sign_changes % 2 != 0;
  }

  /// Of the fragment that starts at this real row or column, a multiple of 8, and depth, a multiple of 4.
  [[nodiscard]] BATCHEIG_DEVICE R left(int row, int depth) const {
    return left_[row * parts * Left::outer_step + depth * Left::depth_step];
  }
  [[nodiscard]] BATCHEIG_DEVICE R right(int column, int depth) const {
    return negated_if(negates_, right_[column * Right::outer_step + depth * Right::depth_step]);
  }

 private:
  const R* left_;
  const R* right_;
  bool negates_;
};

template <class T, class Left, class Right>
BATCHEIG_DEVICE void multiply_fragment(T* upper, T* lower, int fragment, const Left& a, const Right& b) {
  if constexpr (is_complex<T>) {
    multiply_add(upper[fragment].re, upper[fragment].im, lower[fragment].re, lower[fragment].im, a, b);
  } else {
    multiply_add(upper[2 * fragment], upper[2 * fragment + 1], lower[2 * fragment], lower[2 * fragment + 1], a, b);
  }
}

template <Product Form, class T, int Columns, class Left, class Right>
BATCHEIG_DEVICE void multiply_rows(Tile<T, Columns>& tile, Left left, Right right, int row_begin, int row_end) {
  using Factors = RealFactors<Form, T, Left, Right>;
  constexpr int fragments = Factors::parts * Tile<T, Columns>::warp_columns / 8;
  const Factors factors(left, right, warp() * tile.warp_columns);
  BATCHEIG_UNROLL
  for (int start = 0; start < Factors::parts * chunk_depth; start += 16) {
    RightOperand<Real<T>, 2> b[fragments];
    BATCHEIG_UNROLL
    for (int f = 0; f < fragments; ++f) {
      b[f].fill([&](int step, int i) { return factors.right(8 * f, start + 8 * step + 4 * i); });
    }
    BATCHEIG_UNROLL
    for (int s = 0; s < tile.slices; s += 2) {
      if (8 * s + 16 <= row_begin || 8 * s >= row_end) continue;
      LeftOperand<Real<T>, 2> a;
      a.fill([&](int step, int i) { return factors.left(8 * (s + i % 2), start + 8 * step + i / 2 * 4); });
      BATCHEIG_UNROLL
      for (int f = 0; f < fragments; ++f) multiply_fragment(tile.entry[s], tile.entry[s + 1], f, a, b[f]);
    }
  }
}

/// Adds the product of two chunks. Rows before `row_begin`, a multiple of 16, are left alone; those from `row_end` on
/// may be.
template <Product Form, class T, int Columns, class Left, class Right>
BATCHEIG_DEVICE void multiply_chunks(Tile<T, Columns>& tile, Left left, Right right, int row_begin, int row_end) {
  // The products of a narrow tile overlap only if no branch parts its rows. A wider one has no registers for that.
  if constexpr (Columns < tile_columns<T>) {
    if (row_begin <= 0 && row_end >= tile_rows) return multiply_rows<Form>(tile, left, right, 0, tile_rows);
  }
  multiply_rows<Form>(tile, left, right, row_begin, row_end);
}

}  // namespace batcheig::kernels
