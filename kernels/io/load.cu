// The load stage of the blocked path: one pass finds the scale of A and any NaN, a second copies.
#include "kernels/io/copy_tile.cuh"
#include "kernels/io/input.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// Stands for NaN or Inf in B. It loses to one in A, so the blame does not depend on which block comes first.
constexpr int not_finite_in_b = not_finite_exponent / 4 * 3;

template <class T>
BATCHEIG_DEVICE Info info_after_load(const ProblemDescriptor<T>& problem) {
  if (!stands_for_not_finite(problem.a_exponent)) return inherited_info(problem);
  return not_finite_in(problem.a_exponent == not_finite_in_b ? InputMatrix::b : InputMatrix::a);
}

/// The basis exponents of a copy tile's rows and columns.
struct TileExponents {
  int* of_rows;
  int* of_columns;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit TileExponents(Memory& memory)
      : of_rows(memory.template take<int>(copy_tile_size)), of_columns(memory.template take<int>(copy_tile_size)) {}

  template <class T>
  BATCHEIG_DEVICE void read(const ProblemDescriptor<T>& problem, CopyTile tile) const {
    const int index = (warp() == 0 ? tile.top : tile.left) + lane();
    if (warp() < 2 && index < problem.n) (warp() == 0 ? of_rows : of_columns)[lane()] = basis_exponent(problem, index);
    hw::sync_block();
  }

  BATCHEIG_DEVICE int operator()(int row, int column) const {
    return of_rows[row % copy_tile_size] + of_columns[column % copy_tile_size];
  }
};

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void copy_b_and_measure_a(ProblemDescriptor<T>* problems, int tile_count, ProblemType type) {
  hw::await_previous_kernel();
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  const int n = problem.n;
  if (tile.top >= n || tile.left > tile.top) return;
  const auto workspace = workspace_of(problem);
  const auto exponents = lay_out_shared<TileExponents>();
  exponents.read(problem, tile);

  const InputTriangle<T> a = problem.a;
  const InputTriangle<T> b = problem.b;
  const bool own_factor = !borrows_factor(problem);
  int largest = no_exponent;
  tile.for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    if (a.data != nullptr) {
      largest =
          greater(largest, exponent_of(read_entry(a, row, column)) - exponent_for_a(exponents(row, column), type));
    }
    if (!own_factor) return;
    if (row == column) workspace.basis_exponents[row] = exponents.of_rows[row % copy_tile_size];
    if (b.data == nullptr) return;
    const T entry = read_entry(b, row, column);
    if (!is_finite(entry)) largest = greater(largest, not_finite_in_b);
    workspace.factor(row, column) = times_power_of_two(entry, -exponents(row, column));
  });
  largest = hw::max_in_warp(largest);
  if (lane() != 0) return;
  hw::atomic_max(&problem.a_exponent, largest);
  if (stands_for_not_finite(largest) && a.data == nullptr) problem.info = not_finite_in(InputMatrix::b);
}

/// Fills both triangles, as hegst needs them.
template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void copy_a(ProblemDescriptor<T>* problems, int tile_count, ProblemType type) {
  hw::await_previous_kernel();
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  const int n = problem.n;
  const int a_exponent = problem.a_exponent;
  if (tile.top >= n || tile.left > tile.top) return;
  if (hw::block_x() == 0 && hw::thread() == 0) problem.info = info_after_load(problem);
  if (stands_for_not_finite(a_exponent)) return;
  const View<T> matrix = workspace_of(problem).matrix;
  const auto exponents = lay_out_shared<TileExponents>();
  exponents.read(problem, tile);

  const InputTriangle<T> a = problem.a;
  tile.for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    const int exponent = exponent_for_a(exponents(row, column), type) + a_exponent;
    const T entry = times_power_of_two(read_entry(a, row, column), -exponent);
    matrix.transposed()(row, column) = conj(entry);
    matrix(row, column) = entry;
  });
}

}  // namespace

template <class T>
void load(const Group<T>& group) {
  const int tile_count = ceil_div(group.largest_n, copy_tile_size);
  const LaunchShape shape{tile_count * tile_count, group.size, copy_threads, bytes_of<TileExponents>()};
  hw::launch_early(copy_b_and_measure_a<T>, shape, group.queue, group.table, tile_count, group.type);
  if (group.has_a) hw::launch_early(copy_a<T>, shape, group.queue, group.table, tile_count, group.type);
}

BATCHEIG_INSTANTIATE_STAGE(load)

}  // namespace batcheig::kernels
