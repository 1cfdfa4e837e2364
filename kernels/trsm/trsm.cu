// Z = L^-H Y.
#include "kernels/common/group_sizes.hpp"
#include "kernels/gemm/strips.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// With rows and columns in reverse order, L^H is lower triangular.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (strip_min_blocks<T, Columns>))
void solve_backwards(const Job<T>* jobs) {
  const Job<T>& job = jobs[hw::block_y()];
  const int n = job.n;
  const int left = hw::block_x() * Columns;
  if (left >= job.count || !has_b(job) || !has_eigenpairs(job)) return;
  const View<T> reversed = workspace_of(job).factor.upside_down(n).transposed().upside_down(n);
  const View<T> strip = scratch_of<BackTransform<T>>(job).vectors.from(0, left).upside_down(n);
  solve_strip<Columns>(LowerTriangle<T, Along::depth, true>{reversed, n}, strip, false, strip, job.count - left);
}

}  // namespace

template <class T>
void trsm(const Group<T>& group) {
  if (!any_has_b(group)) return;
  with_strips(group, largest_count(group), [&]<int Columns>(Constant<Columns>, const LaunchShape& strips) {
    hw::launch(solve_backwards<T, Columns>, strips, group.queue, group.table);
  });
}

BATCHEIG_INSTANTIATE_STAGE(trsm)

}  // namespace batcheig::kernels
