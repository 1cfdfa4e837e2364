// Picks the shapes of the blocks that reduce a group on chip.
#include "kernels/on_chip/reduce.hpp"

#include "kernels/on_chip/block_shapes.hpp"
#include "kernels/on_chip/standard_form.cuh"
#include "kernels/on_chip/tridiagonalise.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
void launch_standard_form(const Group<T>& group, int warps) {
  const LaunchShape shape{group.size, 1, warps * warp_size, StandardFormShared<T>::bytes(group.largest_n)};
  hw::launch_early(standard_form_kernel<T>, shape, group.queue, group.table);
}

template <class Matrix, int MinBlocks, class T>
void launch_tridiagonalise(const Group<T>& group) {
  const LaunchShape shape{group.size, 1, Matrix::threads, bytes_of<HouseholderVectors<Matrix>>()};
  hw::launch_early(tridiagonalise_kernel<Matrix, MinBlocks>, shape, group.queue, group.table);
}

template <int Order, bool IsCrowded, class T>
void tridiagonalise_class(const Group<T>& group) {
  constexpr tuning::HetrdShape shape = tuning::hetrd_shape(Order, IsCrowded, sizeof(T));
  using Matrix = RegisterMatrix<T, shape.warps, shape.rows, shape.overflow>;
  static_assert(Matrix::order == Order);
  launch_tridiagonalise<Matrix, shape.blocks>(group);
}

}  // namespace

template <class T>
int on_chip_limit(const DeviceLimits& limits) {
  int n = tail_order;
  while (StandardFormShared<T>::bytes(n) > limits.shared_bytes_per_block) n -= fragment_order;
  return n;
}

template <class T>
void reduce_on_chip(const Group<T>& group) {
  const int n = group.largest_n;
  const int tiles = greater(1, tiles_of(n));
  const bool has_half = group.is_crowded && n <= tuning::largest_order_with_half_the_warps;
  launch_standard_form(group, has_half ? ceil_div(tiles, 2) : greater(tiles, tuning::least_standard_form_warps));
  if (group.has_a) tridiagonalise_on_chip(group);
}

template <class T>
void tridiagonalise_on_chip(const Group<T>& group) {
  const int n = group.largest_n;
  if (n <= 32 && group.is_crowded) return tridiagonalise_class<32, true>(group);
  if (n <= 32) return tridiagonalise_class<32, false>(group);
  if (n <= 64 && group.is_crowded) return tridiagonalise_class<64, true>(group);
  if (n <= 64) return tridiagonalise_class<64, false>(group);
  if (n <= 96) return tridiagonalise_class<96, false>(group);
  tridiagonalise_class<tail_order, false>(group);
}

#define BATCHEIG_INSTANTIATE(T) template int on_chip_limit<T>(const DeviceLimits&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(reduce_on_chip)
BATCHEIG_INSTANTIATE_STAGE(tridiagonalise_on_chip)

}  // namespace batcheig::kernels
