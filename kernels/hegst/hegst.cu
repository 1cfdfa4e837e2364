// C = L^-1 A L^-H, as the Hermitian part of L^-1 (L^-1 A)^H. Keeping just one triangle of that product would not be
// backward stable.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void solve_one_side(const ProblemDescriptor<T>* problems, bool second) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int left = hw::block_x() * Columns;
  if (left >= problem.n || !has_b(problem) || has_failed(problem)) return;
  const auto workspace = workspace_of(problem);
  const View<T> half = scratch_of<HalfReduced<T>>(problem).matrix;
  const View<T> rhs = second ? half.transposed() : workspace.matrix;
  const View<T> solution = second ? workspace.matrix : half;
  solve_column_panel<Columns>(LowerTriangle<T, Along::outer, false>{workspace.factor, problem.n}, rhs.from(0, left),
                              second, solution.from(0, left), problem.n - left);
}

/// Leaves the matrix as hetrd reads it: zero in the padding rows, and above the diagonal of the diagonal copy tiles.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void keep_hermitian_part(const ProblemDescriptor<T>* problems, int tile_count) {
  static_assert(copy_tile_size == row_padding);
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  const int n = problem.n;
  if (tile.top >= n || tile.left > tile.top || has_failed(problem)) return;
  const View<T> matrix = workspace_of(problem).matrix;
  const auto in_triangle = [=](int row, int column) { return column <= row && row < n; };
  T means[copy_tile_size * copy_tile_size / copy_threads];  // All loads come first, since they cannot pass the stores.
  T* mean = means;
  tile.for_each([&](int row, int column) {
    *mean++ =
        in_triangle(row, column) ? (matrix(row, column) + conj(matrix.transposed()(row, column))) * Real<T>(0.5) : T{};
  });
  hw::sync_block();
  mean = means;
  tile.for_each([&](int row, int column) {
    if (column < n) matrix(row, column) = *mean;
    ++mean;
  });
}

}  // namespace

template <class T>
void hegst(const Group<T>& group) {
  if (group.any_has_b) {
    with_column_panels(group, group.largest_n, [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
      hw::launch(solve_one_side<T, Columns>, panels, group.queue, group.table, false);
      hw::launch(solve_one_side<T, Columns>, panels, group.queue, group.table, true);
    });
  }
  const int tile_count = ceil_div(group.largest_n, copy_tile_size);
  hw::launch(keep_hermitian_part<T>, {tile_count * tile_count, group.size, copy_threads}, group.queue, group.table,
             tile_count);
}

BATCHEIG_INSTANTIATE_STAGE(hegst)

}  // namespace batcheig::kernels
