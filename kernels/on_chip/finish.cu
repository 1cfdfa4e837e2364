// From the eigenvectors of the tridiagonal matrix to the caller's in one launch.
#include "kernels/io/output.cuh"
#include "kernels/on_chip/back_transform.cuh"
#include "kernels/on_chip/block_shapes.hpp"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// Starts this lane's vector as the column `s` of S, or as zero if that is null.
template <class T, int Tiles>
BATCHEIG_DEVICE void load_vector(WarpVectors<T, Tiles>& z, const Real<T>* s, int n) {
  BATCHEIG_UNROLL
  for (int t = 0; t < Tiles; ++t) {
    z.from_bottom[t] = Fragment<T>::of([&](int, int i) {
      const int row = (tiles_of(n) - 1 - t) * fragment_order + i;
      return from_real<T>(s != nullptr && row >= 0 && row < n ? s[row] : 0);
    });
  }
}

/// Undoes the scaling of the basis. Returns whether this lane's entries are finite.
template <class T, int Tiles>
BATCHEIG_DEVICE bool store_vector(const WarpVectors<T, Tiles>& z, int n, const int* exponents, OutputMatrix<T> out,
                                  int column) {
  bool finite = true;
  BATCHEIG_UNROLL_BY(1)
  for (int t = 0; t < tiles_of(n); ++t) {
    z.get(t).for_each([&](T x, int, int i) {
      const int row = (tiles_of(n) - 1 - t) * fragment_order + i;
      const T entry = times_power_of_two(x, -exponents[row]);
      if (row < n) write_entry(out, row, column, entry);
      finite &= is_finite(entry);
    });
  }
  return finite;
}

/// The first `vector_warps` warps of each block have vectors.
template <class T, int Tiles>
BATCHEIG_KERNEL(tuning::resident_finish_warps(Tiles* fragment_order, sizeof(T)) * warp_size, 1)
void finish_kernel(ProblemDescriptor<T>* problems, int vector_warps) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int n = problem.n;
  const int count = problem.pairs;
  const int first_of_block = hw::block_x() * vector_warps * fragment_order;
  if (first_of_block >= count || !has_eigenpairs(problem)) return;

  const int first_of_warp = first_of_block + warp() * fragment_order;
  const bool has_vectors = warp() < vector_warps && first_of_warp < count;
  const int column = first_of_warp + Fragment<T>::row();
  const bool has_vector = has_vectors && column < count;
  const auto shared = lay_out<BackTransformShared<T, Tiles>>(hw::precomputed(hw::shared_memory<std::byte>()));
  WarpVectors<T, Tiles> z;
  load_vector(z, has_vector ? hw::in_global(problem.eigenpairs) + (count + column * n) : nullptr, n);
  back_transform(problem, shared, has_vectors, z);
  if (!has_vector) return;
  bool finite = store_vector(z, n, shared.basis_exponents, problem.vectors, column);
  if (lane() % lanes_per_row == 0) finite &= write_value(problem, column);
  if (!finite) problems[hw::block_y()].overflowed = 1;
}

template <class T, int Tiles>
void launch_finish(const Group<T>& group, int vector_warps, int warps) {
  const LaunchShape shape{ceil_div(tiles_of(group.most_pairs), vector_warps), group.size, warps * warp_size,
                          bytes_of<BackTransformShared<T, Tiles>>()};
  hw::launch_early(finish_kernel<T, Tiles>, shape, group.queue, group.table, vector_warps);
}

}  // namespace

template <class T>
void finish_on_chip(const Group<T>& group) {
  const int n = group.largest_n;
  const int wanted = greater(1, tiles_of(group.most_pairs));
  const int spread = ceil_div(wanted, greater(1, group.queue.limits.multiprocessors / group.size));
  const bool is_idle =
      group.size <= group.queue.limits.multiprocessors && spread <= tuning::most_vector_warps_when_idle;
  const int vector_warps = is_idle ? greater(spread, tuning::least_vector_warps)
                                   : ceil_div(wanted, ceil_div(wanted, tuning::most_finish_warps));
  const int warps = is_idle ? tuning::most_finish_warps : greater(vector_warps, ceil_div(n, warp_size));
  if (n <= 32) return launch_finish<T, 4>(group, vector_warps, warps);
  if (n <= 64) return launch_finish<T, 8>(group, vector_warps, warps);
  launch_finish<T, 16>(group, vector_warps, warps);
}

BATCHEIG_INSTANTIATE_STAGE(finish_on_chip)

}  // namespace batcheig::kernels
