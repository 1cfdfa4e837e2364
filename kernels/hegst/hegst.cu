// C = L^-1 A L^-H, as the Hermitian part of L^-1 (L^-1 A)^H. Keeping just one triangle of that product would not be
// backward stable.
#include "kernels/common/group_sizes.hpp"
#include "kernels/gemm/strips.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/io/patch.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (strip_min_blocks<T, Columns>))
void solve_one_side(const Job<T>* jobs, bool second) {
  const Job<T>& job = jobs[hw::block_y()];
  const int left = hw::block_x() * Columns;
  if (left >= job.n || !has_b(job) || has_failed(job)) return;
  const auto workspace = workspace_of(job);
  const View<T> half = scratch_of<HalfReduced<T>>(job).matrix;
  const View<T> rhs = second ? half.transposed() : workspace.matrix;
  const View<T> solution = second ? workspace.matrix : half;
  solve_strip<Columns>(LowerTriangle<T, Along::outer, false>{workspace.factor, job.n}, rhs.from(0, left), second,
                       solution.from(0, left), job.n - left);
}

/// Leaves the matrix as hetrd reads it: zero in the padding rows, and above the diagonal of the diagonal patches.
template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void keep_hermitian_part(const Job<T>* jobs, int patch_rows) {
  static_assert(patch_size == row_padding);
  const Job<T>& job = jobs[hw::block_y()];
  const Patch patch(patch_rows);
  const int n = job.n;
  if (patch.top >= n || patch.left > patch.top || has_failed(job)) return;
  const View<T> matrix = workspace_of(job).matrix;
  const auto in_triangle = [=](int row, int column) { return column <= row && row < n; };
  T means[patch_size * patch_size / patch_threads];  // All loads come first, since they cannot pass the stores.
  T* mean = means;
  patch.for_each([&](int row, int column) {
    *mean++ =
        in_triangle(row, column) ? (matrix(row, column) + conj(matrix.transposed()(row, column))) * Real<T>(0.5) : T{};
  });
  hw::sync_block();
  mean = means;
  patch.for_each([&](int row, int column) {
    if (column < n) matrix(row, column) = *mean;
    ++mean;
  });
}

}  // namespace

template <class T>
void hegst(const Group<T>& group) {
  if (any_has_b(group)) {
    with_strips(group, group.largest_n(), [&]<int Columns>(Constant<Columns>, const LaunchShape& strips) {
      hw::launch(solve_one_side<T, Columns>, strips, group.queue, group.table, false);
      hw::launch(solve_one_side<T, Columns>, strips, group.queue, group.table, true);
    });
  }
  const int patch_rows = ceil_div(group.largest_n(), patch_size);
  hw::launch(keep_hermitian_part<T>, {patch_rows * patch_rows, group.size(), patch_threads}, group.queue, group.table,
             patch_rows);
}

BATCHEIG_INSTANTIATE_STAGE(hegst)

}  // namespace batcheig::kernels
