// Z = L^-H Y, by blocks of rows from the last one up: substitution within a block, then a product for the rows above.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_DEVICE bool takes_part(const ProblemDescriptor<T>& problem, int start) {
  return start < problem.n && has_b(problem) && has_eigenpairs(problem);
}

/// Z1 = L11^-H Y1. With rows and columns in reverse order, L11^H is lower triangular.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void solve_backwards(const ProblemDescriptor<T>* problems, int start, int width) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int left = hw::block_x() * Columns;
  if (left >= problem.pairs || !takes_part(problem, start)) return;
  const int order = lesser(width, problem.n - start);
  const View<T> reversed =
      workspace_of(problem).factor.from(start, start).upside_down(order).transposed().upside_down(order);
  const View<T> panel = scratch_of<BackTransform<T>>(problem).vectors.from(start, left).upside_down(order);
  solve_column_panel<Columns>(LowerTriangle<T, Along::depth, true>{reversed, order}, panel, false, panel,
                              problem.pairs - left);
}

constexpr Product update_form{.subtract = true, .conjugate_left = true};

/// Y0 -= L10^H Z1.
template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void update_rows_above(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, int start, int width) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  GemmTile<T> tile(grid, hw::block_x(), start, problem.pairs);
  if (tile.is_empty() || !takes_part(problem, start)) return;
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors;
  tile.load(vectors);
  tile.template multiply<update_form>(workspace_of(problem).factor, vectors, start, lesser(start + width, problem.n));
  tile.store(vectors);
}

}  // namespace

template <class T>
void trsm(const Group<T>& group) {
  if (!group.any_has_b) return;
  const int width = column_panels_suffice(group, group.most_pairs) ? group.largest_n : block_rows(group);
  for (int start = round_up(group.largest_n, width) - width; start >= 0; start -= width) {
    const Group<T> active = larger_than(group, start);
    with_column_panels(active, group.most_pairs, [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
      hw::launch(solve_backwards<T, Columns>, panels, group.queue, group.table, start, width);
    });
    if (start == 0) break;
    const GemmGrid<T> grid(start, group.most_pairs);
    hw::launch(update_rows_above<T>, gemm_launch<T, update_form>(grid.tiles(), active.size), group.queue, group.table,
               grid, start, width);
  }
}

BATCHEIG_INSTANTIATE_STAGE(trsm)

}  // namespace batcheig::kernels
