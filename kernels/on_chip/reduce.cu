// Picks the shape of block that reduces a group on chip.
#include "kernels/on_chip/reduce.cuh"

#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// Registers is what a thread may use in complex double; smaller types get fewer and so more blocks.
template <class T, int Side, int Tiles, int Registers>
void launch_reduce(const Group<T>& group) {
  using Matrix = RegisterMatrix<T, Side, Tiles>;
  constexpr int registers = sizeof(T) == 16 ? Registers : greater(80, Registers * 2 / 3);
  constexpr int min_blocks = greater(1, 65536 / (registers * Matrix::threads));
  const LaunchShape shape{group.size, 1, Matrix::threads, ReduceShared<Matrix>::bytes(group.largest_n)};
  hw::launch_early(reduce_kernel<Matrix, min_blocks>, shape, group.queue, group.table);
}

template <class T, int Tiles>
bool fits(const DeviceLimits& limits) {
  using Matrix = RegisterMatrix<T, 16, Tiles>;
  return ReduceShared<Matrix>::bytes(Matrix::order) <= limits.shared_bytes_per_block;
}

}  // namespace

template <class T>
int on_chip_limit(const DeviceLimits& limits) {
  return fits<T, 8>(limits) ? 128 : 96;
}

template <class T>
void reduce_on_chip(const Group<T>& group) {
  const int n = group.largest_n;
  if (n <= 32 && group.is_crowded) return launch_reduce<T, 8, 4, 128>(group);
  if (n <= 32) return launch_reduce<T, 16, 2, 128>(group);
  if (n <= 64 && group.is_crowded) return launch_reduce<T, 8, 8, 256>(group);
  if (n <= 64) return launch_reduce<T, 16, 4, 128>(group);
  if (n <= 96) return launch_reduce<T, 16, 6, 192>(group);
  launch_reduce<T, 16, 8, 256>(group);
}

#define BATCHEIG_INSTANTIATE(T) template int on_chip_limit<T>(const DeviceLimits&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(reduce_on_chip)

}  // namespace batcheig::kernels
