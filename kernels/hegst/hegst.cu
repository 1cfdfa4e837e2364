// C = L^-1 A L^-H in place, a block of rows a step, with LAPACK's symmetric update. Index 1 is that block, 0 is what
// comes before it and 2 what comes after. A step is a congruence, and so backward stable however ill-conditioned B is:
//
//   (C10, H, W) = L11^-1 (A10, A11, A12)
//   C11 = the Hermitian part of L11^-1 H^H        (keeping one triangle of it would not be stable)
//   U = W^H - L21 C11 / 2                         A21 = U - L21 C11 / 2
//   A22 -= U L21^H + L21 U^H                      A20 -= L21 C10
//
// A22 is kept in the upper triangle, while C grows in the lower one.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// The block is rows [start, next), as far as a problem has them.
struct Step {
  int start;
  int next;

  [[nodiscard]] BATCHEIG_HOST_DEVICE int width() const { return next - start; }
  [[nodiscard]] BATCHEIG_HOST_DEVICE int order(int n) const { return lesser(next, n) - start; }
};

template <class T>
BATCHEIG_DEVICE bool takes_part(const ProblemDescriptor<T>& problem, Step step) {
  return step.start < problem.n && has_b(problem) && !has_failed(problem);
}

/// The first solve takes the whole block of rows. The second takes H^H, and leaves its solution in the scratch.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, (panel_min_blocks<T, Columns>))
void solve_block(const ProblemDescriptor<T>* problems, Step step, bool second) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int order = step.order(problem.n);
  const int left = hw::block_x() * Columns;
  const int columns = (second ? order : problem.n) - left;
  if (columns <= 0 || !takes_part(problem, step)) return;
  const auto workspace = workspace_of(problem);
  const View<T> rows = workspace.matrix.from(step.start, 0);
  const View<T> rhs = second ? rows.from(0, step.start).transposed() : rows;
  const View<T> solution = second ? scratch_of<HalfReduced<T>>(problem).matrix : rows;
  solve_column_panel<Columns>(
      LowerTriangle<T, Along::outer, false>{workspace.factor.from(step.start, step.start), order}, rhs.from(0, left),
      second, solution.from(0, left), columns);
}

/// C11, from the scratch. Only a block that has rows after it needs its upper triangle.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void keep_hermitian_part(const ProblemDescriptor<T>* problems, Step step, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  const int order = step.order(problem.n);
  if (tile.top >= order || tile.left > tile.top || !takes_part(problem, step)) return;
  const View<T> solution = scratch_of<HalfReduced<T>>(problem).matrix;
  const View<T> c11 = workspace_of(problem).matrix.from(step.start, step.start);
  const bool both_triangles = step.next < problem.n;
  const auto in_triangle = [=](int row, int column) { return column <= row && row < order; };
  T means[copy_tile_size * copy_tile_size / copy_threads];  // All loads come first, since they cannot pass the stores.
  T* mean = means;
  tile.for_each([&](int row, int column) {
    *mean++ = in_triangle(row, column)
                  ? (solution(row, column) + conj(solution.transposed()(row, column))) * Real<T>(0.5)
                  : T{};
  });
  mean = means;
  tile.for_each([&](int row, int column) {
    if (in_triangle(row, column)) c11(row, column) = *mean;
    if (in_triangle(row, column) && both_triangles) c11.transposed()(row, column) = conj(*mean);
    ++mean;
  });
}

constexpr Product plain_form{.subtract = true};
constexpr Product adjoint_form{.subtract = true, .conjugate_right = true};

/// U goes to the scratch. The sums are 2 U, and then 2 U - W^H.
template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void form_panel(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  GemmTile<T> tile(grid, hw::block_x(), problem.n - step.next, step.width());
  if (tile.is_empty() || !takes_part(problem, step)) return;
  const auto workspace = workspace_of(problem);
  const View<T> w = workspace.matrix.from(step.start, step.next);
  const View<T> u = scratch_of<HalfReduced<T>>(problem).matrix;
  tile.load([&](int i, int j) { return conj(w(j, i)) * Real<T>(2); });
  tile.template multiply<plain_form>(workspace.factor.from(step.next, step.start),
                                     workspace.matrix.from(step.start, step.start), 0, step.width());
  tile.for_each_sum([&](int i, int j, T sum) { u(i, j) = sum * Real<T>(0.5); });
  tile.subtract([&](int i, int j) { return conj(w(j, i)); });
  tile.store(workspace.matrix.from(step.next, step.start));
}

/// The next step's A11 gets both triangles.
template <class T>
BATCHEIG_DEVICE void update_a22(const ProblemDescriptor<T>& problem, GemmGrid<T> grid, int index, Step step) {
  GemmTile<T, Part::upper> tile(grid, index, problem.n - step.next, problem.n - step.next);
  if (tile.is_empty()) return;
  const auto workspace = workspace_of(problem);
  const View<T> a22 = workspace.matrix.from(step.next, step.next);
  const View<T> l21 = workspace.factor.from(step.next, step.start);
  const View<T> u = scratch_of<HalfReduced<T>>(problem).matrix;
  tile.load(a22);
  BATCHEIG_UNROLL_BY(1)
  for (int term = 0; term < 2; ++term)
    tile.template multiply<adjoint_form>(term == 0 ? u : l21, term == 0 ? l21 : u, 0, step.width());
  tile.for_each_sum([&](int i, int j, T sum) {
    a22(i, j) = i == j ? from_real<T>(real(sum)) : sum;
    if (i < j && j < step.width()) a22(j, i) = conj(sum);
  });
}

template <class T>
BATCHEIG_DEVICE void update_a20(const ProblemDescriptor<T>& problem, GemmGrid<T> grid, int index, Step step) {
  GemmTile<T> tile(grid, index, problem.n - step.next, step.start);
  if (tile.is_empty()) return;
  const auto workspace = workspace_of(problem);
  const View<T> a20 = workspace.matrix.from(step.next, 0);
  tile.load(a20);
  tile.template multiply<plain_form>(workspace.factor.from(step.next, 0), workspace.matrix, step.start, step.next);
  tile.store(a20);
}

/// The tiles of A20 take half as long, so they come last and fill the gaps.
template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void update_rows_below(const ProblemDescriptor<T>* problems, GemmGrid<T> a22, GemmGrid<T> a20, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!takes_part(problem, step)) return;
  if (hw::block_x() < a22.tiles()) {
    update_a22(problem, a22, hw::block_x(), step);
  } else {
    update_a20(problem, a20, hw::block_x() - a22.tiles(), step);
  }
}

/// Leaves the matrix as hetrd reads it: zero in the padding rows, and above the diagonal of the diagonal copy tiles.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void clear_margins(const ProblemDescriptor<T>* problems) {
  static_assert(copy_tile_size == row_padding);
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int left = hw::block_x() * copy_tile_size;
  if (left >= problem.n || has_failed(problem)) return;
  const auto workspace = workspace_of(problem);
  const int last_top = workspace.ld - row_padding;
  CopyTile(1).for_each([&](int row, int column) {
    if (column >= problem.n) return;
    if (left + row < column) workspace.matrix(left + row, column) = T{};
    if (last_top + row >= problem.n) workspace.matrix(last_top + row, column) = T{};
  });
}

template <class T>
void reduce_block(const Group<T>& group, Step step) {
  const int order = step.order(group.largest_n);
  for (const bool second : {false, true}) {
    with_column_panels(group, second ? order : group.largest_n,
                       [&]<int Columns>(Constant<Columns>, const LaunchShape& panels) {
                         hw::launch(solve_block<T, Columns>, panels, group.queue, group.table, step, second);
                       });
  }
  const int tile_count = ceil_div(order, copy_tile_size);
  hw::launch(keep_hermitian_part<T>, {tile_count * tile_count, group.size, copy_threads}, group.queue, group.table,
             step, tile_count);
}

template <class T>
void update_rest(const Group<T>& group, Step step) {
  const int rows = group.largest_n - step.next;
  const GemmGrid<T> a20(rows, step.start);
  const GemmGrid<T> a21(rows, step.width());
  const GemmGrid<T> a22(rows, rows);
  LaunchShape both = gemm_launch<T, plain_form>(a22.tiles() + a20.tiles(), group.size);
  both.shared_bytes = greater(both.shared_bytes, bytes_of<GemmBuffers<T, adjoint_form>>());
  hw::launch(form_panel<T>, gemm_launch<T, plain_form>(a21.tiles(), group.size), group.queue, group.table, a21, step);
  hw::launch(update_rows_below<T>, both, group.queue, group.table, a22, a20, step);
}

/// With one block of rows the stage is two solves, which have twice the flops and the fewest launches.
template <class T>
int block_width(const Group<T>& group) {
  const bool is_bound_by_latency =
      !wide_panels_fill_device(group, group.largest_n) && column_panels_suffice(group, group.largest_n);
  return is_bound_by_latency ? group.largest_n : block_rows(group);
}

}  // namespace

template <class T>
void hegst(const Group<T>& group) {
  const int width = block_width(group);
  for (int start = 0; group.any_has_b && start < group.largest_n; start += width) {
    const Step step{start, start + width};
    reduce_block(larger_than(group, start), step);
    if (step.next < group.largest_n) update_rest(larger_than(group, step.next), step);
  }
  hw::launch(clear_margins<T>, {ceil_div(group.largest_n, copy_tile_size), group.size, copy_threads}, group.queue,
             group.table);
}

BATCHEIG_INSTANTIATE_STAGE(hegst)

}  // namespace batcheig::kernels
