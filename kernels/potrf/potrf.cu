// B = L L^H, right-looking, 64 columns a step.
#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/on_chip/cholesky.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
using DiagonalBlock = RegisterMatrix<T, 16, tile_rows / 16>;

template <class T>
BATCHEIG_KERNEL(DiagonalBlock<T>::threads, 2)
void factor_diagonal_block(ProblemDescriptor<T>* problems, int start) {
  ProblemDescriptor<T>& problem = problems[hw::block_x()];
  if (start >= problem.n || !must_factor(problem) || has_failed(problem)) return;
  const View<T> block = workspace_of(problem).factor.from(start, start);
  const int order = lesser(tile_rows, problem.n - start);
  const auto factor = lay_out_shared<SharedFactor<DiagonalBlock<T>>>(order);

  DiagonalBlock<T> b;
  b.load(order, block);
  const int minor = eliminate(b, order, factor);
  if (minor == 0) {
    normalise_factor(order, factor, block);
  } else if (hw::thread() == 0) {
    problem.info = {Status::not_positive_definite, Stage::potrf, start + minor, InputMatrix::b};
  }
}

/// L21 = B21 L11^-H, which is conj(L11) L21^T = B21^T.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void solve_panel(const ProblemDescriptor<T>* problems, int start) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int first_row = start + tile_rows + hw::block_x() * tile_columns<T>;
  if (first_row >= problem.n || !must_factor(problem) || has_failed(problem)) return;
  const View<T> factor = workspace_of(problem).factor;
  const View<T> panel = factor.from(first_row, start).transposed();
  solve_column_panel<tile_columns<T>>(LowerTriangle<T, Along::outer, true>{factor.from(start, start), tile_rows}, panel,
                                      false, panel, problem.n - first_row);
}

/// B22 -= L21 L21^H.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void update_trailing_b(const ProblemDescriptor<T>* problems, int start) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!must_factor(problem) || has_failed(problem)) return;
  const View<T> factor = workspace_of(problem).factor;
  const int next = start + tile_rows;
  const auto panel = [&](int chunk) { return factor.from(next, start + chunk * chunk_depth); };
  update_hermitian_tile(factor.from(next, next), problem.n - next, chunks_per_tile, panel, panel);
}

}  // namespace

template <class T>
void potrf(const Group<T>& group) {
  if (!group.any_must_factor) return;
  const std::size_t block_bytes = bytes_of<SharedFactor<DiagonalBlock<T>>>(tile_rows);
  for (int start = 0; start < group.largest_n; start += tile_rows) {
    hw::launch(factor_diagonal_block<T>, {group.problems_larger_than(start), 1, DiagonalBlock<T>::threads, block_bytes},
               group.queue, group.table, start);
    const int trailing = group.largest_n - start - tile_rows;
    if (trailing <= 0) break;
    const int problems = group.problems_larger_than(start + tile_rows);
    hw::launch(solve_panel<T>, tile_launch<T>(ceil_div(trailing, tile_columns<T>), problems), group.queue, group.table,
               start);
    hw::launch(update_trailing_b<T>, tile_launch<T>(hermitian_update_tiles<T>(trailing), problems), group.queue,
               group.table, start);
  }
}

BATCHEIG_INSTANTIATE_STAGE(potrf)

}  // namespace batcheig::kernels
