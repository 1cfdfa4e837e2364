#include "kernels/common/indices.cuh"
#include "mpi/transfer/cuda/copy_arrays.hpp"

namespace batcheig::mpi {
namespace {

using namespace kernels;

constexpr int warps = 4;
constexpr int lines_per_block = 32;

/// Block (x, y) copies lines_per_block lines of array x, one line per warp at a time.
BATCHEIG_KERNEL(warps* warp_size, 1) void copy_arrays_kernel(const PackedArray* arrays, bool pack) {
  const PackedArray array = arrays[hw::block_x()];
  const int end = lesser(array.lines, (hw::block_y() + 1) * lines_per_block);
  for (std::int64_t j = hw::block_y() * lines_per_block + warp(); j < end; j += warps) {
    const std::int64_t change = array.growth - array.skip;
    Word* const line = array.data + j * (array.pitch + array.skip);
    Word* const packed = array.packed + j * array.length + j * (j - 1) / 2 * change;
    const Word* __restrict__ const from = pack ? line : packed;
    Word* __restrict__ const to = pack ? packed : line;
    const auto words = static_cast<int>(array.length + j * change);
    BATCHEIG_UNROLL_BY(4)
    for (int i = lane(); i < words; i += warp_size) to[i] = from[i];
  }
}

}  // namespace

void copy_arrays(const PackedArray* arrays, int count, int most_lines, bool pack, const kernels::Queue& queue) {
  const LaunchShape shape{
      .blocks_x = count, .blocks_y = ceil_div(most_lines, lines_per_block), .threads = warps * warp_size};
  hw::launch(copy_arrays_kernel, shape, queue, arrays, pack);
}

}  // namespace batcheig::mpi
