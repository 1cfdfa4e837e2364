// The kernels that write to the caller's memory, other than the on-chip path's own.
#include "kernels/common/group_sizes.hpp"
#include "kernels/io/output.cuh"
#include "kernels/io/patch.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void store_results(const Job<T>* jobs, Verdict* verdicts, int patch_rows, ProblemType type) {
  const Job<T> job = jobs[hw::block_y()];
  const Patch patch(patch_rows);
  if (patch.top >= job.n || patch.left >= job.count) return;
  const Verdict verdict = final_verdict(job);
  const bool solved = verdict.status == Status::ok;
  if (hw::block_x() == 0 && hw::thread() == 0) verdicts[hw::block_y()] = verdict;

  const int* exponents = workspace_of(job).basis_exponents;
  const View<T> vectors = scratch_of<BackTransform<T>>(job).vectors;
  patch.for_each([&](int row, int column) {
    if (row >= job.n || column >= job.count) return;
    if (row == 0) write_value(job, column, solved);
    if (job.vectors.data == nullptr) return;
    write_entry(job.vectors, row, column,
                solved ? times_power_of_two(vectors(row, column), -exponent_for_vectors(exponents[row], type))
                       : not_a_number<T>());
  });
}

template <class R>
BATCHEIG_DEVICE R nearest_inside(const Window<R>& window, R value) {
  if (value <= window.lower) return std::nextafter(window.lower, window.upper);
  return value > window.upper ? window.upper : value;
}

/// A block takes patch_size columns of the room.
template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void tidy_outputs(const Job<T>* jobs, const Window<Real<T>>* windows) {
  const Job<T>& job = jobs[hw::block_y()];
  const Window<Real<T>> window = windows[hw::block_y()];
  const int left = hw::block_x() * patch_size;
  const int right = lesser(left + patch_size, window.room);
  if (const int column = left + hw::thread(); column < right) {
    if (column >= job.count) {
      write_value(job, column, false);
    } else if (window.by_value) {
      job.values[column] = nearest_inside(window, job.values[column]);
    }
  }
  if (job.vectors.data == nullptr) return;
  for (int column = greater(left, job.count) + warp(); column < right; column += patch_threads / warp_size) {
    for (int row = lane(); row < job.n; row += warp_size) write_entry(job.vectors, row, column, not_a_number<T>());
  }
}

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void store_factor(std::byte* factor, int n, OutputMatrix<T> to, bool conjugated) {
  const auto b = carve<FactoredB<T>>(factor, n);
  Patch(ceil_div(n, patch_size)).for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    const T entry = times_power_of_two(b.factor(row, column), b.basis_exponents[row]);
    write_entry(to, row, column, conjugated ? conj(entry) : entry);
  });
}

}  // namespace

template <class T>
void store(const Group<T>& group) {
  const int patch_rows = group.wants_vectors() ? ceil_div(group.largest_n(), patch_size) : 1;
  const int patch_columns = ceil_div(largest_count(group), patch_size);
  hw::launch(store_results<T>, {patch_rows * patch_columns, group.size(), patch_threads}, group.queue, group.table,
             group.verdicts, patch_rows, group.type);
}

template <class T>
void close_windows(const Group<T>& group) {
  const int room = std::ranges::max_element(group.windows, {}, &Window<Real<T>>::room)->room;
  hw::launch(tidy_outputs<T>, {ceil_div(room, patch_size), group.size(), patch_threads}, group.queue, group.table,
             group.windows.data());
}

template <class T>
void copy_factor(std::byte* factor, int n, const OutputMatrix<T>& to, bool conjugated, const Queue& queue) {
  const int patch_rows = ceil_div(n, patch_size);
  hw::launch(store_factor<T>, {patch_rows * patch_rows, 1, patch_threads}, queue, factor, n, to, conjugated);
}

#define BATCHEIG_INSTANTIATE(T) template void copy_factor(std::byte*, int, const OutputMatrix<T>&, bool, const Queue&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(store)
BATCHEIG_INSTANTIATE_STAGE(close_windows)

}  // namespace batcheig::kernels
