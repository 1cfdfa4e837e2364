// The product of one half's eigenvectors with its rows of the eigenvectors of D + rho z z^T. The first factor passes
// through shared memory. The second is computed in the registers from which the tensor cores take it, which is why they
// are given the transposed product.
#pragma once

#include "kernels/gemm/tile.cuh"
#include "kernels/stedc/vectors.cuh"

namespace batcheig::kernels {

inline constexpr int product_warp_columns = 16;
inline constexpr int product_columns = tile_threads / warp_size * product_warp_columns;

/// The terms of a tile's sums, for one chunk of their depth.
template <class R>
struct ProductChunk {
  using Vectors = Chunk<R, tile_rows, Along::outer, chunk_depth>;

  alignas(16) R vectors[Vectors::size];
  Row<R> rows[chunk_depth];
  int positions[chunk_depth];
};

template <class R>
struct HalfProduct {
  View<R> vectors;  ///< From the tile's first row on.
  const Row<R>* rows;
  const int* positions;
  const Column<R>* columns;  ///< From the tile's first one on.
  View<R> result;
  int height;  ///< From the tile's corner on, as is the width.
  int width;
  int depth;
};

/// Each warp has 16 columns. A lane has two of them, and two neighbouring rows in each fragment of 8.
template <class R>
class ProductTile {
 public:
  BATCHEIG_DEVICE explicit ProductTile(const HalfProduct<R>& product) : product_(product) {
    BATCHEIG_UNROLL
    for (int c = 0; c < 2; ++c) columns_[c] = product.columns[lesser(column(c), product.width - 1)];
  }

  BATCHEIG_DEVICE void multiply() {
    auto* chunks = hw::shared_memory<ProductChunk<R>>();
    for_each_chunk(
        ceil_div(product_.depth, chunk_depth), [&](int chunk) { fetch(chunks[chunk & 1], chunk * chunk_depth); },
        [&](int chunk) {
          if (warp() * product_warp_columns < product_.width) add(chunks[chunk & 1]);
        });
  }

  BATCHEIG_DEVICE void store() const {
    BATCHEIG_UNROLL
    for (int c = 0; c < 2; ++c) {
      if (column(c) >= product_.width) continue;
      const R scale = product_.columns[column(c)].scale;
      R* to = hw::in_global(product_.result.address(2 * depth_lane(), column(c)));
      const bool is_aligned = reinterpret_cast<std::uintptr_t>(to) % sizeof(Pair) == 0;
      BATCHEIG_UNROLL
      for (int f = 0; f < fragments; ++f) {
        const Pair pair{{sums_[f][c][0] * scale, sums_[f][c][1] * scale}};
        const int rows_left = product_.height - 8 * f - 2 * depth_lane();
        if (is_aligned && rows_left > 1) {
          Pair::at(to + 8 * f) = pair;
        } else {
          if (rows_left > 0) to[8 * f] = pair.entries[0];
          if (rows_left > 1) to[8 * f + 1] = pair.entries[1];
        }
      }
    }
  }

 private:
  using Vectors = typename ProductChunk<R>::Vectors;
  using Pair = Pack<R, 2>;
  static constexpr int fragments = tile_rows / 8;
  static constexpr int lane_depth = chunk_depth / 4;

  BATCHEIG_DEVICE static int column(int c) { return warp() * product_warp_columns + 8 * c + lane() / 4; }
  /// A lane computes every fourth entry of its columns, from this one on.
  BATCHEIG_DEVICE static int depth_lane() { return lane() % 4; }

  BATCHEIG_DEVICE void fetch(ProductChunk<R>& chunk, int start) const {
    const Vectors vectors{chunk.vectors};
    const View<R> from = product_.vectors.from(0, start);
    if (product_.height >= tile_rows && product_.depth - start >= chunk_depth &&
        reinterpret_cast<std::uintptr_t>(from.data) % 16 == 0) {
      vectors.fetch_aligned(from);
    } else {
      vectors.fetch(from, product_.height, product_.depth - start);
    }
    if (hw::thread() >= chunk_depth) return;
    // Past the depth the vectors are zero, and any finite entries will do.
    const int k = lesser(start + hw::thread(), product_.depth - 1);
    hw::copy_async(chunk.rows + hw::thread(), product_.rows + k, true);
    hw::copy_async(chunk.positions + hw::thread(), product_.positions + k, true);
  }

  BATCHEIG_DEVICE void add(ProductChunk<R>& chunk) {
    R entries[2][lane_depth];
    BATCHEIG_UNROLL
    for (int c = 0; c < 2; ++c) {
      compute_entries<4>(columns_[c], chunk.rows + depth_lane(), chunk.positions + depth_lane(), entries[c]);
    }
    const Vectors vectors{chunk.vectors};
    constexpr int fragments_at_once = 4;
    LeftOperand<R, 2> a;
    a.fill([&](int step, int i) { return entries[i % 2][2 * step + i / 2]; });
    BATCHEIG_UNROLL
    for (int f = 0; f < fragments; ++f) {
      if (f % fragments_at_once == 0 && 8 * f >= product_.height) break;
      RightOperand<R, 2> b;
      b.fill([&](int step, int i) { return vectors(8 * f + lane() / 4, 8 * step + 4 * i + depth_lane()); });
      multiply_add(sums_[f][0][0], sums_[f][0][1], sums_[f][1][0], sums_[f][1][1], a, b);
    }
  }

  HalfProduct<R> product_;
  Column<R> columns_[2];
  R sums_[fragments][2][2]{};
};

}  // namespace batcheig::kernels
