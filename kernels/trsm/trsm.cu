// Z = L^-H Y.
#include "kernels/common/group_sizes.hpp"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// With rows and columns in reverse order, L^H is lower triangular.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void solve_backwards(const Job<T>* jobs) {
  const Job<T>& job = jobs[hw::block_y()];
  const int n = job.n;
  const int left = hw::block_x() * tile_columns<T>;
  if (left >= job.count || !has_b(job) || !has_eigenpairs(job)) return;
  const View<T> reversed = workspace_of(job).factor.upside_down(n).transposed().upside_down(n);
  const View<T> strip = scratch_of<BackTransform<T>>(job).vectors.from(0, left).upside_down(n);
  solve_strip(LowerTriangle<T, Along::depth, true>{reversed, n}, strip, false, strip, job.count - left);
}

}  // namespace

template <class T>
void trsm(const Group<T>& group) {
  if (!any_has_b(group)) return;
  hw::launch(solve_backwards<T>, tile_launch<T>(ceil_div(largest_count(group), tile_columns<T>), group.size()),
             group.queue, group.table);
}

BATCHEIG_INSTANTIATE_STAGE(trsm)

}  // namespace batcheig::kernels
