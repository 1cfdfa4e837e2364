// Z = L^-H Y.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// With rows and columns in reverse order, L^H is lower triangular.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void solve_backwards(const ProblemDescriptor<T>* problems) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int n = problem.n;
  const int left = hw::block_x() * Columns;
  if (left >= problem.pairs || !has_b(problem) || !has_eigenpairs(problem)) return;
  const View<T> reversed = workspace_of(problem).factor.upside_down(n).transposed().upside_down(n);
  const View<T> panel = scratch_of<BackTransform<T>>(problem).vectors.from(0, left).upside_down(n);
  solve_column_panel<Columns>(LowerTriangle<T, Along::depth, true>{reversed, n}, panel, false, panel,
                              problem.pairs - left);
}

}  // namespace

template <class T>
void trsm(const Group<T>& group) {
  if (!group.any_has_b) return;
  with_column_panels(group, group.most_pairs, [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
    hw::launch(solve_backwards<T, Columns>, panels, group.queue, group.table);
  });
}

BATCHEIG_INSTANTIATE_STAGE(trsm)

}  // namespace batcheig::kernels
