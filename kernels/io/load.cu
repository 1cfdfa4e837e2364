// The load stage of the blocked path: one pass finds the scale of A and any NaN, a second copies.
#include "kernels/io/input.cuh"
#include "kernels/io/patch.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

/// The basis exponents of a patch's rows and columns.
struct PatchExponents {
  int* of_rows;
  int* of_columns;

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit PatchExponents(Memory& memory)
      : of_rows(memory.template take<int>(patch_size)), of_columns(memory.template take<int>(patch_size)) {}

  template <class T>
  BATCHEIG_DEVICE void read(const Job<T>& job, Patch patch) const {
    const int index = (warp() == 0 ? patch.top : patch.left) + lane();
    if (warp() < 2 && index < job.n) (warp() == 0 ? of_rows : of_columns)[lane()] = basis_exponent(job, index);
    hw::sync_block();
  }

  BATCHEIG_DEVICE int operator()(int row, int column) const {
    return of_rows[row % patch_size] + of_columns[column % patch_size];
  }
};

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void copy_b_and_measure_a(Job<T>* jobs, int patch_rows, ProblemType type) {
  Job<T>& job = jobs[hw::block_y()];
  const Patch patch(patch_rows);
  const int n = job.n;
  if (patch.top >= n || patch.left > patch.top) return;
  const auto workspace = workspace_of(job);
  const auto exponents = carve_shared<PatchExponents>();
  exponents.read(job, patch);

  const InputTriangle<T> a = job.a;
  const InputTriangle<T> b = job.b;
  const bool own_factor = !borrows_factor(job);
  int largest = no_exponent;
  patch.for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    if (a.data != nullptr) {
      largest =
          greater(largest, exponent_of(read_entry(a, row, column)) - exponent_for_a(exponents(row, column), type));
    }
    if (!own_factor) return;
    if (row == column) workspace.basis_exponents[row] = exponents.of_rows[row % patch_size];
    if (b.data == nullptr) return;
    const T entry = read_entry(b, row, column);
    if (!is_finite(entry)) largest = not_finite_exponent;
    workspace.factor(row, column) = times_power_of_two(entry, -exponents(row, column));
  });
  largest = hw::max_in_warp(largest);
  if (lane() != 0) return;
  hw::atomic_max(&job.a_exponent, largest);
  if (stands_for_not_finite(largest)) job.verdict = {Status::not_finite, Stage::load};
}

/// Fills both triangles, as hegst needs them.
template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void copy_a(Job<T>* jobs, int patch_rows, ProblemType type) {
  Job<T>& job = jobs[hw::block_y()];
  const Patch patch(patch_rows);
  const int n = job.n;
  const int a_exponent = job.a_exponent;
  if (patch.top >= n || patch.left > patch.top || stands_for_not_finite(a_exponent)) return;
  if (hw::block_x() == 0 && hw::thread() == 0) job.verdict = inherited_verdict(job);
  const View<T> matrix = workspace_of(job).matrix;
  const auto exponents = carve_shared<PatchExponents>();
  exponents.read(job, patch);

  const InputTriangle<T> a = job.a;
  patch.for_each([&](int row, int column) {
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
  const int patch_rows = ceil_div(group.largest_n(), patch_size);
  const LaunchShape shape{patch_rows * patch_rows, group.size(), patch_threads, bytes_of<PatchExponents>()};
  hw::launch(copy_b_and_measure_a<T>, shape, group.queue, group.table, patch_rows, group.type);
  if (has_a(group.jobs.front())) hw::launch(copy_a<T>, shape, group.queue, group.table, patch_rows, group.type);
}

BATCHEIG_INSTANTIATE_STAGE(load)

}  // namespace batcheig::kernels
