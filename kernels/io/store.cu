// The store stage of the blocked path.
#include "kernels/common/group_sizes.hpp"
#include "kernels/io/output.cuh"
#include "kernels/io/patch.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(patch_threads, 4)
void store_results(const Job<T>* jobs, Verdict* verdicts, int patch_rows) {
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
    write_entry(job.vectors, row, column,
                solved ? times_power_of_two(vectors(row, column), -exponents[row]) : not_a_number<T>());
  });
}

}  // namespace

template <class T>
void store(const Group<T>& group) {
  const int patch_rows = ceil_div(group.largest_n(), patch_size);
  const int patch_columns = ceil_div(largest_count(group), patch_size);
  hw::launch(store_results<T>, {patch_rows * patch_columns, group.size(), patch_threads}, group.queue, group.table,
             group.verdicts, patch_rows);
}

BATCHEIG_INSTANTIATE_STAGE(store)

}  // namespace batcheig::kernels
