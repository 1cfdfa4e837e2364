// B = L L^H, 64 columns a step. In a large matrix, updates are delayed as in a recursive factorisation:
// once 2^k steps have been done in a row, their columns update the next 2^k blocks of columns together.
#include "kernels/gemm/column_panels.cuh"
#include "kernels/gemm/gemm.cuh"
#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/on_chip/potrf.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

constexpr int diagonal_block_threads = tiles_of(tile_rows) * warp_size;

template <class T>
struct DiagonalBlock {
  SharedTriangle<T> b;
  PotrfPanels<T> panels;

  template <class Memory>
  BATCHEIG_HOST_DEVICE DiagonalBlock(Memory& memory, int order) : b(memory, order), panels(memory, order) {}
};

template <class T>
BATCHEIG_KERNEL(diagonal_block_threads, 2)
void factor_diagonal_block(ProblemDescriptor<T>* problems, int start) {
  hw::await_previous_kernel();
  ProblemDescriptor<T>& problem = problems[hw::block_x()];
  if (start >= problem.n || !must_factor(problem) || has_failed(problem)) return;
  const View<T> block = workspace_of(problem).factor.from(start, start);
  const auto shared = lay_out_shared<DiagonalBlock<T>>(lesser(tile_rows, problem.n - start));
  shared.b.load(block, 1, [](T, int, int) {});
  hw::sync_block();
  const int minor = factor_cholesky(shared.b, shared.panels, block);
  if (minor != 0 && hw::thread() == 0) {
    problem.info = {Status::not_positive_definite, Stage::potrf, start + minor, InputMatrix::b};
  }
}

/// L21 = B21 L11^-H, which is conj(L11) L21^T = B21^T.
template <class T, int Columns>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void solve_panel(const ProblemDescriptor<T>* problems, int start) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int first_row = start + tile_rows + hw::block_x() * Columns;
  if (first_row >= problem.n || !must_factor(problem) || has_failed(problem)) return;
  const View<T> factor = workspace_of(problem).factor;
  const View<T> panel = factor.from(first_row, start).transposed();
  solve_column_panel<Columns>(LowerTriangle<T, Along::outer, true>{factor.from(start, start), tile_rows}, panel, false,
                              panel, problem.n - first_row);
}

/// Narrow panels are done sooner, as long as each has a multiprocessor to itself.
template <class T>
void solve_rows_below(const Group<T>& group, int start) {
  const int rows = group.largest_n - start - tile_rows;
  const auto launch = [&]<int Columns>(Constant<Columns>) {
    hw::launch_early(solve_panel<T, Columns>, tile_launch<T, Columns>(ceil_div(rows, Columns), group.size), group.queue,
                     group.table, start);
  };
  if (ceil_div(rows, narrow_columns<T>) * group.size <= group.queue.limits.multiprocessors) {
    launch(Constant<narrow_columns<T>>{});
  } else {
    launch(Constant<tile_columns<T>>{});
  }
}

/// B22 -= L21 L21^H, where B22 starts at column `next` and L21 has the `depth` columns before it.
struct Update {
  int next;
  int depth;
  bool is_complete;  ///< If not, it leaves all but the first `depth` columns of B22 to a later one.

  [[nodiscard]] BATCHEIG_HOST_DEVICE int columns(int n) const {
    return is_complete ? n - next : lesser(depth, n - next);
  }
};

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void update_in_small_tiles(const ProblemDescriptor<T>* problems, Update update) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int per_row = update.depth / tile_columns<T>;
  const TrianglePlace place = update.is_complete ? hermitian_tile_corner<T>()
                                                 : TrianglePlace{hw::block_x() / per_row * tile_rows,
                                                                 hw::block_x() % per_row * tile_columns<T>};
  if (place.column >= place.row + tile_rows || !must_factor(problem) || has_failed(problem)) return;
  const View<T> b22 = workspace_of(problem).factor.from(update.next, update.next);
  const auto l21 = [&](int chunk) { return b22.from(0, chunk * chunk_depth - update.depth); };
  update_hermitian_tile(b22, problem.n - update.next, update.depth / chunk_depth, l21, l21, place);
}

constexpr Product update_form{.subtract = true, .conjugate_right = true};

template <class T>
BATCHEIG_KERNEL(tile_threads, gemm_min_blocks)
void update_in_large_tiles(const ProblemDescriptor<T>* problems, GemmGrid<T> grid, Update update) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  GemmTile<T, Part::lower> tile(grid, hw::block_x(), problem.n - update.next, update.columns(problem.n));
  if (tile.is_empty() || !must_factor(problem) || has_failed(problem)) return;
  const View<T> rows = workspace_of(problem).factor.from(update.next, 0);
  tile.load(rows.from(0, update.next));
  tile.template multiply<update_form>(rows, rows, update.next - update.depth, update.next);
  tile.store(rows.from(0, update.next));
}

/// The update that follows the columns before `next`.
template <class T>
Update update_at(const Group<T>& group, int next) {
  const int up_to_date = (next - tile_rows) / tuning::deepest_potrf_update * tuning::deepest_potrf_update;
  const int order = group.largest_n - up_to_date;
  const double squares = 1.0 * triangular(order / tile_rows) * group.problems_larger_than(up_to_date);
  const int multiprocessors = group.queue.limits.multiprocessors;
  if (order <= tuning::least_delaying_order(multiprocessors) ||
      squares <= tuning::least_delaying_squares * multiprocessors)
    return {next, tile_rows, true};
  const int depth = lesser(next & -next, tuning::deepest_potrf_update);
  return {next, depth, depth == tuning::deepest_potrf_update};
}

/// Small tiles win where large ones would be few, or would do little between loading and storing.
template <class T>
void update_trailing_b(const Group<T>& group, Update update) {
  const int rows = group.largest_n - update.next;
  const GemmGrid<T> grid(rows, update.columns(group.largest_n));
  const bool are_many = grid.tiles() >= ceil_div(gemm_min_blocks * group.queue.limits.multiprocessors, group.size);
  if (are_many && update.depth > tile_rows) {
    hw::launch_early(update_in_large_tiles<T>, gemm_launch<T, update_form>(grid.tiles(), group.size), group.queue,
                     group.table, grid, update);
  } else {
    const int tiles = update.is_complete ? hermitian_update_tiles<T>(rows)
                                         : ceil_div(rows, tile_rows) * (update.depth / tile_columns<T>);
    hw::launch_early(update_in_small_tiles<T>, tile_launch<T>(tiles, group.size), group.queue, group.table, update);
  }
}

}  // namespace

template <class T>
void potrf(const Group<T>& group) {
  if (!group.any_must_factor) return;
  const std::size_t block_bytes = bytes_of<DiagonalBlock<T>>(tile_rows);
  for (int start = 0; start < group.largest_n; start += tile_rows) {
    hw::launch_early(factor_diagonal_block<T>,
                     {group.problems_larger_than(start), 1, diagonal_block_threads, block_bytes}, group.queue,
                     group.table, start);
    if (start + tile_rows >= group.largest_n) break;
    const Group<T> unfinished = larger_than(group, start + tile_rows);
    solve_rows_below(unfinished, start);
    update_trailing_b(unfinished, update_at(group, start + tile_rows));
  }
}

BATCHEIG_INSTANTIATE_STAGE(potrf)

}  // namespace batcheig::kernels
