// The shapes of the blocks on chip. They were measured on an H100, and none of them bears on accuracy.
#pragma once

#include <cstddef>

namespace batcheig::kernels::tuning {

/// Of a block that keeps a RegisterMatrix.
struct HetrdShape {
  int warps;
  int rows;
  int overflow;
  int blocks;  ///< On one multiprocessor, which sets the registers of a thread.
};

/// For a class of on_chip_classes. A lone problem is done soonest with a warp for each row of tiles. In a crowd, fewer
/// warps read the vectors less often, and leave room for other blocks to work while one finds its reflector.
constexpr HetrdShape hetrd_shape(int order, bool is_crowded, std::size_t entry_bytes) {
  const auto by_size = [=](HetrdShape of_4, HetrdShape of_8, HetrdShape of_16) {
    return entry_bytes == 4 ? of_4 : entry_bytes == 8 ? of_8 : of_16;
  };
  if (order == 32) return is_crowded ? by_size({1, 4, 0, 24}, {1, 4, 0, 16}, {2, 2, 0, 8}) : HetrdShape{4, 1, 0, 4};
  if (order == 64) return is_crowded ? by_size({2, 4, 0, 8}, {4, 2, 0, 4}, {4, 2, 2, 3}) : HetrdShape{8, 1, 0, 2};
  if (order == 96) return by_size({4, 3, 0, 4}, {4, 3, 0, 2}, {12, 1, 0, 1});
  return by_size({8, 2, 0, 2}, {8, 2, 6, 2}, {8, 2, 4, 1});
}

/// potrf and hegst have a warp for each column of tiles, and at least this many to load the matrices.
inline constexpr int least_standard_form_warps = 4;
/// In a crowd they have half as many, up to the order at which shared memory no longer holds several problems.
inline constexpr int largest_order_with_half_the_warps = 80;

/// A block of unmtr and trsm has at most this many warps, which share what it fetches.
inline constexpr int most_finish_warps = 8;
/// While multiprocessors are idle, only so many of them have vectors: at most one for each of its tensor cores.
inline constexpr int least_vector_warps = 2;
inline constexpr int most_vector_warps_when_idle = 4;

/// On one multiprocessor. More would leave each too few registers.
constexpr int resident_finish_warps(int order, std::size_t entry_bytes) {
  return entry_bytes < 16 ? 16 : order <= 64 ? 12 : 8;
}

}  // namespace batcheig::kernels::tuning
