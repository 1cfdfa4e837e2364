// Y = Q2 S, the way back through the bulge chase.
//
// Reflectors that share no row commute, so those of the first window can all be applied before those of the second,
// and so on, each window's from its last sweep to its first. Eight sweeps at a time make a block I + U V^H.
#include "kernels/common/collectives.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/stages.hpp"
#include "kernels/unmtr_hb2st/pass.cuh"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void copy_vectors(const ProblemDescriptor<T>* problems, int tile_count) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  if (tile.top >= problem.n || tile.left >= problem.pairs || !has_eigenpairs(problem)) return;
  const auto scratch = scratch_of<SweepScratch<T>>(problem);
  const View<Real<T>> s = column_major(hw::in_global(problem.eigenpairs) + problem.pairs, problem.n);
  tile.for_each([&](int row, int column) {
    if (row < problem.n && column < problem.pairs) scratch.vectors(row, column) = from_real<T>(s(row, column));
  });
  static_assert(copy_tile_size == bandwidth);
  if (hw::thread() == 0 && tile.left % panel_vectors<T> == 0) {
    scratch.progress(tile.left / panel_vectors<T>, tile.top / bandwidth) = 0;
  }
}

constexpr int forming_warps = 4;

/// A warp's room for one block of reflectors.
template <class T>
struct BlockInShared {
  T v[slice_rows][span_rows + 1];
  T gram[slice_rows][slice_rows];  ///< V^H V off the diagonal, and tau on it.

  /// Also gives the stored vectors their leading 1.
  BATCHEIG_DEVICE void load(const SweepBlock<T>& block) {
    T entries[slice_rows];
    BATCHEIG_UNROLL
    for (int j = 0; j < slice_rows; ++j) entries[j] = block.stores(j + lane(), j) ? *block.v(j + lane(), j) : T{};
    BATCHEIG_UNROLL
    for (int j = 0; j < slice_rows; ++j) {
      if (lane() == 0) {
        gram[j][j] = entries[j];
        entries[j] = from_real<T>(1);
        if (block.stores(j, j)) *block.v(j, j) = entries[j];
      }
      v[j][j + lane()] = entries[j];
      if (lane() < slice_rows) v[j][(j + bandwidth + lane()) % span_rows] = T{};
    }
  }

  /// The lanes pair each column with the next four, counted in a circle.
  BATCHEIG_DEVICE void multiply_columns() {
    const int i = lane() % slice_rows;
    const int j = (i + 1 + lane() / slice_rows) % slice_rows;
    T sum{};
    BATCHEIG_UNROLL_BY(8)
    for (int row = 0; row < span_rows; ++row) add_product(sum, conj(v[i][row]), v[j][row]);
    if (i < j) {
      gram[i][j] = sum;
    } else if (i - j != slice_rows / 2) {
      gram[j][i] = conj(sum);
    }
  }

  /// Column j of U is -tau_j (v_j + the sum of u_i v_i^H v_j over i < j).
  BATCHEIG_DEVICE void write_row_of_u(int row, T* to) const {
    T u[slice_rows];
    BATCHEIG_UNROLL
    for (int j = 0; j < slice_rows; ++j) {
      T sum = v[j][row];
      BATCHEIG_UNROLL
      for (int i = 0; i < j; ++i) add_product(sum, u[i], gram[i][j]);
      u[j] = -(gram[j][j] * sum);
      to[row / slice_rows * slice_rows * slice_rows + operand_place(j, row % slice_rows)] = u[j];
    }
  }
};

/// A warp forms U for one block of reflectors.
template <class T>
BATCHEIG_KERNEL((forming_warps * warp_size), 4)
void form_blocks(const ProblemDescriptor<T>* problems, int windows) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int k = hw::block_x() % windows;
  const int slice = hw::block_x() / windows * forming_warps + warp();
  if (slice < k * slices_per_window || slice >= slice_count(problem.n) || !has_eigenpairs(problem)) return;
  const SweepBlock<T> block(workspace_of(problem).matrix, problem.n, k, slice);
  BlockInShared<T>& own = hw::shared_memory<BlockInShared<T>>()[warp()];
  own.load(block);
  hw::sync_warp();
  own.multiply_columns();
  hw::sync_warp();
  T* u = block.u(scratch_of<SweepScratch<T>>(problem));
  own.write_row_of_u(lane(), u);
  hw::sync_warp();  // Or the compiler would keep all of `gram` in registers.
  if (warp_size + lane() < span_rows) own.write_row_of_u(warp_size + lane(), u);
}

/// The blocks take turns with the passes over all the column panels, and a pass only waits for an earlier one.
template <class T>
BATCHEIG_KERNEL(pass_threads, 1)
void apply_blocks(const ProblemDescriptor<T>* problems, int problem_count, int panels, int tasks) {
  BATCHEIG_UNROLL_BY(1)
  for (int task = hw::block_x(); task < tasks; task += hw::blocks_x()) {
    const int panel = task % panels;
    const ProblemDescriptor<T>& problem = problems[task / panels % problem_count];
    const int first_window = task / panels / problem_count * pass_windows;
    if (first_window >= window_count(problem.n) || panel * panel_vectors<T> >= problem.pairs) continue;
    if (has_eigenpairs(problem)) Pass<T>(problem, panel, first_window).run();
  }
}

}  // namespace

template <class T>
void unmtr_hb2st(const Group<T>& group) {
  const int windows = window_count(group.largest_n);
  hw::launch(copy_vectors<T>, {windows * ceil_div(group.most_pairs, copy_tile_size), group.size, copy_threads},
             group.queue, group.table, windows);
  const LaunchShape forming{windows * ceil_div(slice_count(group.largest_n), forming_warps), group.size,
                            forming_warps * warp_size, forming_warps * sizeof(BlockInShared<T>)};
  hw::launch(form_blocks<T>, forming, group.queue, group.table, windows);

  const int panels = ceil_div(group.most_pairs, panel_vectors<T>);
  const int tasks = ceil_div(windows, pass_windows) * group.size * panels;
  LaunchShape shape{.threads = pass_threads, .shared_bytes = bytes_of<PassShared<T>>(), .cooperative = true};
  shape.blocks_x = lesser(tasks, hw::resident_blocks(apply_blocks<T>, shape, group.queue));
  hw::launch(apply_blocks<T>, shape, group.queue, group.table, group.size, panels, tasks);
}

BATCHEIG_INSTANTIATE_STAGE(unmtr_hb2st)

}  // namespace batcheig::kernels
